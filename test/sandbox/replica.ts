import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { functionResponsesOf, type Llm, modelAgent, pythonTool, type Store, textOf } from "adk-gen";
import { STAMP_FILE } from "../../runtime/machine/own-build.js";
import { runnerOf, SESSION } from "../support/agents.js";
import { ON_WINDOWS } from "../support/systems.js";
import { folderWith } from "./harness.js";

/** Makes the calls that the user's message lists, all at once. */
const obedient: Llm = {
  name: "obedient",
  async *generateContent({ contents }) {
    const last = contents.at(-1);
    const asked = last?.role === "user" ? JSON.parse(textOf(last)) : [];
    const calls = asked.map((args) => ({ functionCall: { id: crypto.randomUUID(), name: "python", args } }));
    yield { content: { role: "model", parts: calls.length > 0 ? calls : [{ text: "done" }] }, finishReason: "stop" };
  },
};

/** A runner with a REPL of its own, so that it shares only the store with others. */
export function replicaOn(store: Store, grants = {}) {
  const tools = [pythonTool({ name: "python", mode: "repl", ...grants })];
  const runner = runnerOf(modelAgent({ name: "agent", model: obedient, instruction: "", tools }), store);
  const turn = async (calls: object[], more = {}) => {
    await runner.say(JSON.stringify(calls), more);
    const { events } = await runner.sessions.get({ ...SESSION, ...more });
    return events
      .flatMap(({ content }) => functionResponsesOf(content).map(({ response }) => response))
      .slice(-calls.length);
  };
  return Object.assign(runner, { turn, run: async (code: string, more = {}) => (await turn([{ code }], more))[0] });
}

const ONE_TURN = `
import { functionTool, javascriptTool, modelAgent, pythonTool, Runner, scriptedModel, sqliteStore } from "adk-gen";
const [database, codes, grants] = JSON.parse(process.argv[1]);
const die = functionTool({ name: "die", parameters: { type: "object" }, execute: () => process.kill(process.pid, "SIGKILL") });
const create = grants.engine === "quickjs" ? javascriptTool : pythonTool;
const tools = [create({ name: "python", mode: "repl", functions: [die], ...grants })];
const model = scriptedModel({ agent: [...codes.map((code) => ({ call: "python", args: { code } })), { echo: true }] });
const store = await sqliteStore(database);
const runner = new Runner({ appName: "app", agent: modelAgent({ name: "agent", model, instruction: "", tools }), store });
console.log((await runner.ask({ userId: "u", sessionId: "s", message: "go" })).text);
await runner.close();
await store.close();`;

/** The last result of a turn in a new process with an empty cache, or the signal that ended it. Python can call `die()`. */
export function turnInProcess(database: string, codes: string[], { build = ".", grants = {} } = {}) {
  const args = ["--input-type=module", "-e", ONE_TURN, JSON.stringify([database, codes, grants])];
  const env = { ...process.env, ADK_GEN_CACHE_DIR: folderWith() };
  const { signal, status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: build, env, encoding: "utf8" });
  // A process that is killed on Windows ends with the status 1, and with no signal.
  if (ON_WINDOWS && status === 1 && stderr === "") return "SIGKILL";
  if (status) throw new Error(stderr);
  return signal ?? JSON.parse(stdout);
}

/** A copy of the package whose sandbox is built anew, with every file of its library at another offset. */
export function secondBuild(): string {
  const root = folderWith();
  for (const path of ["package.json", "dist/index.js", "dist/chunks", "runtime", "scripts", "vendor"]) {
    cpSync(path, join(root, path), { recursive: true });
  }
  symlinkSync(resolve("node_modules"), join(root, "node_modules"), "junction");
  const builder = join(root, "runtime/sandbox/engines/pyodide/guest/build_library.py");
  writeFileSync(builder, readFileSync(builder, "utf8").replaceAll("ZIP_DEFLATED", "ZIP_STORED"));
  const script = 'import { buildPyodide } from "./scripts/build-pyodide.ts"; await buildPyodide();';
  execFileSync(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], { cwd: root });
  // The copied code stands for the second build's, so the new files get its stamp.
  cpSync(STAMP_FILE, join(root, STAMP_FILE));
  return root;
}

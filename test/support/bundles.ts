import { lstatSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { expect, onTestFinished, vi } from "vitest";
import { slashed } from "../../runtime/machine/host-path.js";
import { Folder, scratchDir } from "./scratch.js";
import { clientOf } from "./served.js";

/** Moves a project's output elsewhere. The project is then gone from its place until the test ends. */
export function moveAway(project: Folder, output: string, main = "server.js") {
  const moved = `${scratchDir()}/moved`;
  renameSync(project.path(output), moved);
  renameSync(project.dir, `${project.dir}-gone`);
  onTestFinished(() => renameSync(`${project.dir}-gone`, project.dir));
  return new Folder(moved, `${moved}/${main}`);
}

export function pathsIn(folder: Folder) {
  return readdirSync(folder.dir, { recursive: true, encoding: "utf8" }).map(slashed);
}

/** The files that name a host folder, as it is or as JSON and JavaScript would quote it. */
export function filesNaming(folder: Folder, dir: string) {
  const spellings = [dir, slashed(dir), JSON.stringify(dir).slice(1, -1)];
  return pathsIn(folder).filter((path) => {
    const bytes = lstatSync(folder.path(path)).isFile() && readFileSync(folder.path(path));
    return bytes && spellings.some((spelling) => bytes.includes(spelling));
  });
}

export function bytesIn(folder: Folder) {
  return pathsIn(folder).reduce((sum, path) => sum + lstatSync(folder.path(path)).size, 0);
}

/** Starts a program from an empty folder, and waits for the URL that it prints. */
export async function startServer(program: string, args: string[], env = {}) {
  const started = new Folder(scratchDir(), program).start(args, env);
  const urlOf = () => /http:\/\/\S+:\d+/.exec(started.output.stdout)?.[0];
  await vi.waitUntil(() => urlOf() || started.child.exitCode !== null, { timeout: 30_000 });
  const url = urlOf() ?? expect.fail(started.output.stderr);
  return { ...started, url };
}

/** Runs a bundle with no `PATH` and an empty cache. `ask` runs a turn, and gives its last text. */
export async function startBundle(deploy: Folder, args: string[] = [], env = {}) {
  const bare = { PATH: "", ADK_GEN_CACHE_DIR: scratchDir(), ...env };
  const started = await startServer(deploy.cli, ["--port", "0", ...args], bare);
  const client = clientOf(started.url);
  const ask = async (appName: string) => {
    const { id } = (await client.post(`/apps/${appName}/users/u/sessions`, {})).body;
    const newMessage = { role: "user", parts: [{ text: "Hi" }] };
    const { status, body } = await client.post("/run", { appName, userId: "u", sessionId: id, newMessage });
    expect(status, started.output.stderr).toBe(200);
    return body.at(-1).content.parts[0].text;
  };
  return { ...started, ...client, ask };
}

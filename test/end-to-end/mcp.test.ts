import { describe, expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";
import { ACCEPT, CLIENTS, mcpClient, textsOf } from "../support/mcp-clients.js";
import { CLI, jsonLines, scratchDir } from "../support/scratch.js";

const FILES = {
  "spec/till.agent.yaml": `version: 1
functions:
  pay: { description: Pays., approval: always }
  wait: { description: Waits. }
  audit: { description: Audits., scopes: [audit] }
agents:
  till: { model: openai/m, description: Pays bills., instruction: Pay., tools: [pay, wait, audit] }
`,
  "spec/till.handlers.ts": `import { execSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
console.log("loading");
setInterval(() => {}, 1000);
export default {
  pay(_, { userId }) {
    console.log("paying");
    process.stdout.write("written");
    // This child would wait for the client's messages, and its output would open the reply's line.
    execSync("cat; printf child", { stdio: "inherit" });
    return userId + " " + readFileSync("price.txt", "utf8");
  },
  async wait(_, { signal }) {
    console.log("waiting");
    await once(signal, "abort");
    if (process.env.SIGNAL_AGAIN) process.kill(process.pid, "SIGTERM");
    writeFileSync("cancelled.txt", "");
  },
  audit: () => "audited",
};
`,
  "price.txt": "paid 5",
  "pay.yaml": "till: [{ call: pay }, { echo: true }]",
  "wait.yaml": "till: [{ call: wait }, { text: Again. }]",
  "audit.yaml": "till: [{ call: audit }, { echo: true }]",
};
const HI = { message: "Hi", session_id: "s" };
const line = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
const CALL = line(1, "tools/call", { name: "till", arguments: HI });

/** As a desktop client starts it: from another folder, with absolute paths. */
async function connected(kind, script: string, elicit?, ...flags: string[]) {
  const project = builtProject(FILES);
  const args = [CLI, "mcp", project.path("spec/till.agent.yaml"), "--script", project.path(script), ...flags];
  return { project, ...(await mcpClient(kind, { command: process.execPath, args, cwd: scratchDir() }, elicit)) };
}

describe.each(CLIENTS)("with %s", (kind) => {
  test("a call is approved by elicitation, and runs in its project, whatever it does with stdin and stdout", async () => {
    const { project, tools, call, questions } = await connected(kind, "pay.yaml", ACCEPT);
    expect(tools).toMatchObject([{ name: "till", description: "Pays bills." }]);
    expect(textsOf(await call(HI))[0]).toBe('{"result":"local paid 5"}');
    expect(questions).toMatchObject([{ message: expect.stringContaining("till asks to call pay") }]);
    expect(project.has(".adk-gen/sessions.db")).toBe(true);
  });

  test("without elicitation the call is refused, and a failure names its cause", async () => {
    const { call } = await connected(kind, "pay.yaml");
    expect(textsOf(await call(HI))[0]).toMatch(/did not run.*no elicitation/);
    expect(textsOf(await call(HI))[0]).toContain("denied");
    expect(textsOf(await call(HI))[0]).toMatch(/^the run failed: .*script/);
  });

  test("a call reports progress, and can be cancelled", async () => {
    const { project, call } = await connected(kind, "wait.yaml");
    const stop = new AbortController();
    let reports = 0;
    // The second report comes once the handler is running.
    const onprogress = ({ message }) => message === "till is calling wait" && ++reports === 2 && stop.abort("enough");
    await expect(call(HI, { signal: stop.signal, onprogress })).rejects.toThrow("enough");
    expect(textsOf(await call(HI))[0]).toBe("Again.");
    expect(project.has("cancelled.txt")).toBe(true);
  });
});

test("--user and --scope hold for each run, and the operator still approves", async () => {
  const flags = ["--user", "ann", "--scope", "other"];
  const paying = await connected("sdk 1", "pay.yaml", ACCEPT, ...flags);
  expect(textsOf(await paying.call(HI))[0]).toContain("ann paid 5");
  const auditing = await connected("sdk 1", "audit.yaml", undefined, ...flags);
  expect(textsOf(await auditing.call(HI))[0]).toContain("needs the scope audit");
});

test.each([
  ["stdin's end", undefined, {}, 0],
  ["SIGTERM", "SIGTERM", {}, 0],
  ["SIGTERM to both of its processes", "SIGTERM", { SIGNAL_AGAIN: "1" }, 0],
  ["SIGKILL", "SIGKILL", {}, null],
] as const)("%s cancels the run and ends it, with only protocol on stdout", async (_, signal, env, code) => {
  const project = builtProject(FILES);
  const { child, output, exited } = project.start(["mcp", "spec/till.agent.yaml", "--script", "wait.yaml"], env);
  child.stdin.write(line(0, "ping", {}) + CALL);
  await expect.poll(() => output.stderr, { timeout: 20_000 }).toMatch(/loading.*waiting/s);
  await expect.poll(() => output.stdout).not.toBe("");
  if (signal) child.kill(signal);
  else child.stdin.end();
  expect([await exited, project.has("cancelled.txt")]).toEqual([code, true]);
  expect(jsonLines(output.stdout)).toEqual([{ jsonrpc: "2.0", id: 0, result: {} }]);
});

test("a line that is no message gets JSON-RPC's error, and the next is still answered", () => {
  const input = `{\n\r\n{"id":7}\n"${"x".repeat(11 * 2 ** 20)}"\n${line(8, "ping", {})}`;
  const { status, stdout } = builtProject(FILES).adk(["mcp", "spec/till.agent.yaml"], { input });
  expect([status, jsonLines(stdout)]).toMatchObject([
    0,
    [
      { id: null, error: { code: -32700, message: expect.stringContaining("not valid JSON") } },
      { id: 7, error: { code: -32600 } },
      { id: null, error: { message: expect.stringContaining("larger than the limit") } },
      { id: 8, result: {} },
    ],
  ]);
});

import { expect, test, vi } from "vitest";
import { builtProject } from "../support/built-project.js";

const SPEC = `version: 1
functions:
  say: { description: Says it back., params: { text: string }, returns: string }
  pay: { description: Pays., params: { to: string }, returns: string, approval: always }
  hang: { description: Never ends., returns: string }
sandboxes:
  python: {}
agents:
  clerk: { model: openai/any, instruction: Help., tools: [say, pay, hang, python] }
`;
const HANDLERS = `export default {
  say: ({ text }) => text,
  pay: ({ to }) => "paid " + to,
  hang: () => new Promise(() => { setInterval(() => {}, 1000); console.error("hanging"); }),
};`;
const PAY = [{ call: "pay", args: { to: "Ann" } }, { echo: true }];
const RUN = ["run", "spec/shop.agent.yaml", "--script", "script.json", "--store", "memory"];
/** Makes the command take its pipes for a terminal. */
const TERMINAL = { NODE_OPTIONS: "--require ./terminal.cjs", TERM: "xterm", NO_COLOR: "" };

function shop(replies) {
  return builtProject({
    "spec/shop.agent.yaml": SPEC,
    "spec/shop.handlers.ts": HANDLERS,
    "script.json": JSON.stringify({ clerk: replies }),
    "terminal.cjs":
      "if (require('node:worker_threads').isMainThread) process.stdin.isTTY = process.stdout.isTTY = true;",
  });
}

const shows = (output, stream, text) => vi.waitFor(() => expect(output[stream]).toContain(text), 30_000);

test("text is printed once, and calls and Python read well", () => {
  const code = "print('a', end='\\r\\n')\nprint('b')";
  const project = shop([{ call: "say", args: { text: "hi" } }, { call: "python", args: { code } }, { text: "Done." }]);
  const { status, stdout } = project.adk([...RUN, "Go"]);
  expect(status).toBe(0);
  expect(stdout.replace(/\d+ ms/, "N ms").split("\n")).toEqual([
    '→ say {"text":"hi"}',
    '← say {"result":"hi"}',
    "→ python",
    "  │ print('a', end='\\r\\n')",
    "  │ print('b')",
    "← python success in N ms",
    "  │ a",
    "  │ b",
    "Done.",
    "",
  ]);
});

test("control sequences are stripped, and a terminal gets colour unless NO_COLOR is set", () => {
  const text = "a\x1b[2J\x1b]0;title\x07\x9b31m\r\u202eb";
  const project = shop([{ call: "say", args: { text } }, { text }]);
  const plain = project.adk([...RUN, "Go"], { env: { ...TERMINAL, NO_COLOR: "1" } }).stdout;
  expect(plain).toMatch(/^→ say .*\n← say .*\nab\n$/);
  expect(plain.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  expect(project.adk([...RUN, "Go"], { env: TERMINAL }).stdout).toContain("\x1b[36m→ say");
});

test("a pause exits 3 with the call not made, and a chat asks instead", () => {
  const project = shop(PAY);
  const paused = project.adk([...RUN, "Go"]);
  expect([paused.status, paused.stdout]).toEqual([3, '→ pay {"to":"Ann"}\n']);
  expect(paused.stderr).toContain("--approve adk-");
  const approved = project.adk(RUN, { input: "Go\ny\n" });
  expect(approved.stderr).toContain('clerk waits for approval to call pay {"to":"Ann"}');
  expect(approved).toMatchObject({ status: 0, stdout: expect.stringContaining("paid Ann") });
  expect(project.adk(RUN, { input: "Go\n\n" }).stdout).toContain("the user denied this call");
});

test("in a terminal, a line typed before the question approves nothing, and is the next message", async () => {
  const { child, output, exited } = shop([...PAY, { text: "Yes what?" }]).start(RUN, TERMINAL);
  child.stdin.write("Go\nyes\n");
  await shows(output, "stderr", "Approve?");
  child.stdin.end("n\n");
  expect(await exited).toBe(0);
  expect(output.stdout).toMatch(/denied.*Yes what\?/s);
});

test("Ctrl-C leaves a run whose tool never ends", async () => {
  const { child, output, exited } = shop([{ call: "hang" }]).start([...RUN, "Go"]);
  await shows(output, "stderr", "hanging");
  child.kill("SIGINT");
  expect(await exited).toBe(1);
  expect(output.stderr).toContain("error: the run was cancelled");
});

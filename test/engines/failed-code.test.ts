import { javascriptTool, pythonTool } from "adk-gen";
import { expect, test } from "vitest";
import { connected, openApi } from "../apis/harness.js";
import { runnerOf, scripted, tool } from "../support/agents.js";
import { either, ON_ENGINE, SPIN } from "./harness.js";

const ID = { type: "object", properties: { id: { type: "integer" } }, required: ["id"] };
const PAY = either("pay(1); pay(2)", "await pay({ id: 1 }); await pay({ id: 2 })");
const READ = either("shop.read(); shop.read()", "await shop.read({}); await shop.read({})");
const THROW = either("raise ValueError('oops')", "throw new Error('oops')");
const PAID = '- pay, done (2): {"id":1} gave {"result":"R-1"} {"id":2} gave {"result":"R-2"}\n';

/** The result that the model is sent for this code. */
async function toldOf(lines: string[], grants = {}) {
  const document = openApi({ "/a": { get: { operationId: "read" }, post: { operationId: "write" } } });
  const { toolset } = await connected(document, undefined, { approval: "never" });
  const functions = [tool("pay", ({ id }) => `R-${id}`, { parameters: ID }), { ...toolset, name: "shop" }];
  const sandbox = either(pythonTool, javascriptTool)({ name: "code", ...ON_ENGINE, functions, ...grants });
  const replies = [{ call: "code", args: { code: lines.join(either("\n", ";\n")) } }, { text: "done" }];
  const agent = scripted("a", replies, { tools: [sandbox] });
  await runnerOf(agent).say("Go");
  return agent.requests[1].contents.at(-1).parts[0].functionResponse.response;
}

const OVERFILL = either(
  "for n in range(1001): open(f'/artifacts/{n}', 'w').close()",
  "try { for (let n = 0; n < 1001; n++) (await import('fs')).writeFileSync('/artifacts/' + n, '') } catch {}",
);

test.each([
  ["raises", THROW, {}, "failed"],
  ["raises in a REPL", THROW, { mode: "repl" }, "failed"],
  ["times out", SPIN, { limits: { timeoutMs: 500 } }, "timeout"],
  ["leaves files that cannot be saved", OVERFILL, { artifacts: "read-write" }, "failed"],
])("the model is told of the calls that code has made before it %s", async (_, last, grants, status) => {
  const told = await toldOf([PAY, last], grants);
  expect(told.status).toBe(status);
  expect(String(told.stderr).split("The code had made these calls, 2 in all:\n").slice(1)).toEqual([PAID]);
});

test("calls that only read are counted, and not listed", async () => {
  const { stderr } = await toldOf([READ, PAY, either("shop.write()", "await shop.write({})"), THROW]);
  expect(stderr).toContain(`5 in all:\n- read, which only reads (2)\n${PAID}- write, done (1): {} gave`);
});

test("a read that the deadline stops calls for no account", async () => {
  const stall = { ...tool("stall", () => new Promise(() => {})), onlyReads: true };
  const told = await toldOf([either("stall()", "await stall({})")], {
    functions: [stall],
    limits: { deadlineMs: 1500 },
  });
  expect(told).toMatchObject({ status: "timeout", stderr: expect.stringContaining("stall() was under way") });
  expect(told.stderr).not.toContain("The code had");
});

test.each([
  ["succeeds", [PAY]],
  ["has called nothing", [THROW]],
  ["has only read", [READ, THROW]],
  ["had its one call refused", [either("pay('x')", "await pay({ id: 'x' })")]],
])("there is no account of code that %s", async (_, lines) => {
  expect((await toldOf(lines)).stderr).not.toContain("The code had");
});

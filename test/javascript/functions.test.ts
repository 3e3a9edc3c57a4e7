import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";
import { tool } from "../support/agents.js";

function setUp(limits = {}, mode?: "repl") {
  const ended: unknown[] = [];
  const open = { parameters: { type: "object" } } as const;
  const functions = [
    { ...tool("echo", (args) => args), ...open },
    { ...tool("size", ({ text }) => text.length), ...open },
    { ...tool("wait", async ({ ms }) => ended[ended.push(await delay(ms, ms)) - 1]), ...open },
  ];
  return { javascript: sandboxWith({ engine: "quickjs", functions, limits, ...(mode && { mode }) }), ended };
}

test("calls overlap, and each settles as it ends", async () => {
  const { javascript, ended } = setUp();
  const code = "const all = [wait({ ms: 400 }), wait({ ms: 1 })];\n[await Promise.race(all), await Promise.all(all)]";
  expect([await javascript.value(code), ended]).toEqual([
    [1, [400, 1]],
    [1, 400],
  ]);
});

test("a timer fires while a call is under way, and the call still ends", async () => {
  const { javascript, ended } = setUp();
  const code = "Promise.race([wait({ ms: 400 }), new Promise((go) => setTimeout(go, 10, 'timer'))])";
  expect([await javascript.value(code), ended]).toEqual(["timer", [400]]);
});

test("calls that nothing awaits are made", async () => {
  const code = "[1, 2].forEach(async (n) => console.log(await echo(await echo({ n }))))";
  expect((await setUp().javascript.run(code)).stdout).toBe("{ n: 1 }\n{ n: 2 }\n");
});

test("a failure waits for the calls that have begun, and drops the others", async () => {
  const { javascript, ended } = setUp();
  const { stderr } = await javascript.run("wait({ ms: 200 })\nawait echo()\nwait({ ms: 1 })\nthrow new Error('no')");
  expect([stderr, ended]).toEqual(["Error: no\n    at <call 1>:4: throw new Error('no')\n", [200]]);
});

test("calls too large for one exchange go in several, and one that is too large is refused", async () => {
  const { javascript } = setUp();
  const code = "const text = 'x'.repeat(9e6)\nPromise.all([size({ text }), size({ text })])";
  expect(await javascript.value(code)).toEqual([9e6, 9e6]);
  expect(await javascript.failure("size({ text: 'é'.repeat(9e6) })")).toMatch(/^TypeError: .*larger than the limit/);
});

test.each([
  ["echo([1])", "echo() takes one object that holds its arguments by name, as in echo({ name: value })"],
  ["echo({ a: NaN })", "an argument of echo() holds NaN, which has no JSON form"],
  ["echo({ a: echo() })", "an argument of echo() holds Promise { <pending> }, which has no JSON form; await it first"],
  ["const a = {}; a.a = a; echo(a)", "an argument of echo() contains itself"],
])("%s is refused in the sandbox", async (code, message) => {
  expect(await setUp().javascript.failure(code)).toBe(`TypeError: ${message}`);
});

test("among many functions, the hint for an unknown name gives the nearest and the search", async () => {
  const functions = [...Array.from({ length: 22 }, (_, n) => tool(`f${n}`, () => n)), tool("get_invoice", () => 1)];
  const javascript = sandboxWith({ engine: "quickjs", functions });
  const search = 'search_functions("words") finds any of the 23 host functions.';
  expect(await javascript.failure("missing()")).toBe(search);
  expect(await javascript.failure("getInvoices()")).toBe(`Did you mean get_invoice? ${search}`);
  expect(await javascript.value("search_functions('f21')")).toContain("f21");
});

test("a namespace names the member that it lacks, and takes a reserved word after its dot", async () => {
  const tools = [tool("create-issue", () => 1), tool("delete", () => 2)];
  const javascript = sandboxWith({
    engine: "quickjs",
    functions: [{ name: "tracker", isNamespace: true, tools: async () => tools }],
  });
  const members = "It has: create_issue, delete_.";
  expect(await javascript.failure("tracker.nope({})")).toBe(`tracker has no member 'nope'. ${members}`);
  expect(await javascript.failure("tracker['create-issue']({})")).toBe(
    `tracker has no member 'create-issue'. Did you mean create_issue? ${members}`,
  );
  const code = "[await tracker.delete(), await tracker.delete_(), typeof tracker.nope, tracker.nope?.()]";
  expect(await javascript.value(code)).toEqual([2, 2, "undefined", null]);
});

test("a timeout that loses a race is dropped with a notice", async () => {
  const code = "await Promise.race([echo({ n: 1 }), new Promise((_, fail) => setTimeout(fail, 600_000))])";
  expect(await setUp().javascript.run(code)).toMatchObject({
    status: "success",
    output: { n: 1 },
    stderr: expect.stringMatching(/^A timeout was dropped/),
  });
});

test("work that nothing awaits outlasts short sleeps, however long its calls take", async () => {
  const { javascript, ended } = setUp();
  const code = `const sleep = (ms) => new Promise((go) => setTimeout(go, ms));
    [1, 1100].forEach(async (ms) => { await sleep(10); await wait({ ms }); await sleep(10); await wait({ ms: 2 }) })`;
  expect([(await javascript.run(code)).stderr, ended]).toEqual(["", [1, 2, 1100, 2]]);
});

test.each([
  ["const poll = () => echo().then(() => setTimeout(poll, 300))\npoll()\n1", "A timeout was dropped"],
  ["setInterval(() => wait({ ms: 50 }), 1)\nawait wait({ ms: 9 })\n1", "An interval was stopped"],
])("%j does not poll for ever", async (code, notice) => {
  expect(await setUp().javascript.run(code)).toMatchObject({ output: 1, stderr: expect.stringContaining(notice) });
});

test("the calls of code that failed are settled for the next call, and lead to no others", async () => {
  const { javascript, ended } = setUp({}, "repl");
  await javascript.failure(`const all = [wait({ ms: 100 }), wait({ ms: 101 }).then(() => wait({ ms: 1 }))]
    void (async () => { for (await all[0]; ; ) await wait({ ms: 2 }).catch(() => {}) })()
    await echo(); all.push(wait({ ms: 3 })); throw new Error("no")`);
  const stopped = "HostFunctionError: wait() was stopped before it ran, because the code that called it had failed";
  const code = "(await Promise.allSettled(all)).map(({ value, reason }) => value ?? String(reason))";
  expect([await javascript.value(code), ended]).toEqual([
    [100, stopped, stopped],
    [100, 101],
  ]);
});

test("code that has exited is not woken by its calls", async () => {
  const code = "echo().finally(() => console.log('woken'))\nprocess.exit(0)";
  expect(await setUp().javascript.run(code)).toMatchObject({ status: "success", stdout: "" });
});

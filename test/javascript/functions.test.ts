import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { sandboxWith } from "../sandbox/harness.js";
import { tool } from "../support/agents.js";

function setUp(limits = {}) {
  const ended: unknown[] = [];
  const open = { parameters: { type: "object" } } as const;
  const functions = [
    { ...tool("echo", (args) => args), ...open },
    { ...tool("size", ({ text }) => text.length), ...open },
    { ...tool("wait", async ({ ms }) => ended[ended.push(await delay(ms, ms)) - 1]), ...open },
  ];
  return { javascript: sandboxWith({ engine: "quickjs", functions, limits }), ended };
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
  ["echo({ a: echo() })", "an argument of echo() holds Promise {}, which has no JSON form; await it first"],
  ["const a = {}; a.a = a; echo(a)", "an argument of echo() contains itself"],
])("%s is refused in the sandbox", async (code, message) => {
  expect(await setUp().javascript.failure(code)).toBe(`TypeError: ${message}`);
});

test("the hint for an unknown name lists at most 20 functions", async () => {
  const functions = Array.from({ length: 23 }, (_, n) => tool(`f${n}`, () => n));
  const javascript = sandboxWith({ engine: "quickjs", functions });
  expect(await javascript.failure("missing()")).toMatch(/: f0, .*, f19, and 3 more, which search_functions/);
  expect(await javascript.value("search_functions('f22')")).toContain("f22");
});

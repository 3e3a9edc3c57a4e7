import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Tool } from "../../runtime/core/tool.js";
import { either, sandboxWith } from "./harness.js";

const echo: Tool = {
  name: "echo",
  description: "Returns its arguments.",
  parameters: {
    type: "object",
    properties: { city: { type: "string" }, units: { type: "string", default: "metric" }, from: {} },
    required: ["city"],
    additionalProperties: false,
  },
  execute: (args) => args,
};
const doing = (name: string, execute: Tool["execute"], rest: Partial<Tool> = {}): Tool => ({
  name,
  description: "",
  parameters: { type: "object" },
  execute,
  ...rest,
});

const python = sandboxWith({
  functions: [
    echo,
    doing("user", (_args, ctx) => ctx.userId),
    doing("broken", () => Promise.reject(new Error("no luck"))),
    doing("stuck", () => new Promise(() => {})),
    doing("slow", () => delay(1300), { timeoutMs: 30_000 }),
    doing("guarded", () => 1, { scopes: ["admin"] }),
  ],
  limits: { functionTimeoutMs: 50 },
});

test("arguments bind by position and keyword, with defaults", async () => {
  expect(await python.value(either("echo('Oslo', from_=None)", "echo({ city: 'Oslo', from: null })"))).toEqual({
    city: "Oslo",
    units: "metric",
    from: null,
  });
  expect(
    await python.value(
      either("echo('Oslo', from_=None)['from'] is None", "(await echo({ city: 'Oslo', from: null })).from === null"),
    ),
  ).toBe(true);
  expect(
    await python.value(
      either(
        "echo(units='x', city='é' * 99_999)['city'] == 'é' * 99_999",
        "(await echo({ units: 'x', city: 'é'.repeat(99_999) })).city == 'é'.repeat(99_999)",
      ),
    ),
  ).toBe(true);
});

test.each(
  either(
    ["echo()", "echo(1)", "echo('a', city='b')", "echo('a', 'b', 1, 2)", "echo('a', x=1)", "echo(object())"],
    [
      "echo()",
      "echo('a')",
      "echo({ city: 1 })",
      "echo({ city: 'a' }, 1)",
      "echo({ city: 'a', x: 1 })",
      "echo({ city: 'a', from() {} })",
    ],
  ),
)("%s is a TypeError", async (call) => {
  expect(await python.failure(call)).toMatch(/^TypeError: .*echo/);
});

test("a handler receives the tool's context", async () => {
  expect(await python.value("user()", { userId: "ada" })).toBe("ada");
});

test("a handler's error or timeout can be caught", async () => {
  expect(
    await python.value(
      either(
        "try: broken()\nexcept HostFunctionError as e: r = str(e)\nr",
        "try { await broken() } catch (e) { e instanceof HostFunctionError && e.message }",
      ),
    ),
  ).toBe("no luck");
  expect(await python.failure("stuck()")).toBe(
    "HostFunctionError: stuck timed out after 50 ms; the call may have taken effect",
  );
});

test("a function needs its scopes", async () => {
  expect(await python.failure("guarded()", { scopes: ["code:execute"] })).toContain("needs the scope admin");
});

test("an unknown name lists the registered ones", async () => {
  expect(await python.failure("ecko('a')")).toContain("echo, user, broken");
});

test("waiting on a function does not use up the code's time", async () => {
  expect((await python.run("slow()", { timeout_secs: 1 })).status).toBe("success");
});

test("functions that run Python themselves do not starve the pool", async () => {
  const outer = sandboxWith({ functions: [doing("inner", () => python.value("6 * 7"))] });
  expect(await Promise.all([1, 2, 3].map(() => outer.value("inner()")))).toEqual([42, 42, 42]);
});

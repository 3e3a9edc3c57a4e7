import { expect, test } from "vitest";
import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { MAX_VALUE_DEPTH, validate } from "../../runtime/values/schema/validate.js";

const COUNTS: JsonSchema = { type: "object", additionalProperties: { type: "array", items: { type: "integer" } } };
const nested = (depth: number, inner: unknown): unknown => (depth === 0 ? inner : [nested(depth - 1, inner)]);

test.each<[JsonSchema, unknown, string]>([
  [COUNTS, { a: [1, "2"] }, 'a[1]: expected integer, got "2"'],
  [COUNTS, { "a.b": 1 }, '["a.b"]: expected array, got 1'],
  [COUNTS, { ["k".repeat(9999)]: 1 }, `["${"k".repeat(60)}…"]: expected array, got 1`],
  [{ anyOf: [{ type: "string" }, { type: "null" }] }, 1, "expected string or null, got 1"],
  [{ properties: { a: {} }, additionalProperties: false }, { b: 1 }, 'unknown name "b" (the names are: a)'],
  [{ required: ["constructor"] }, {}, 'missing "constructor"'],
  [{ type: "integer" }, 2 ** 53, "9007199254740992 is too large to be exact"],
  [{ format: "date" }, "2023-02-29", 'expected a date such as 2024-01-31, got "2023-02-29"'],
  [{}, new Error("no"), "expected a JSON value, got an instance of Error"],
  [{}, nested(20, Number.NaN), "[0][0][0][0][0][0]…[0][0][0][0][0][0]: expected a finite number, got NaN"],
])("a refusal names the place and the cause (%#)", (schema, value, problem) => {
  expect(validate(schema, value)).toEqual({ ok: false, problem });
});

test("values are taken up to the depth limit, and a cycle is refused", () => {
  const cycle: unknown[] = [];
  cycle.push(cycle);
  expect(validate({}, nested(MAX_VALUE_DEPTH, 1)).ok).toBe(true);
  for (const value of [nested(MAX_VALUE_DEPTH + 1, 1), cycle])
    expect(validate({}, value)).toEqual({ ok: false, problem: expect.stringContaining("more than 200 levels deep") });
});

test("a default is copied, and __proto__ stays a key", () => {
  const tags: string[] = [];
  const checked = validate({ properties: { tags: { default: tags } } }, JSON.parse('{"__proto__":{"a":1}}'));
  tags.push("late");
  expect(JSON.stringify(checked)).toBe('{"ok":true,"value":{"__proto__":{"a":1},"tags":[]}}');
});

import { expect, test } from "vitest";
import type { JsonSchema } from "../../runtime/core/json-schema.js";
import { FORMATS } from "../../runtime/values/schema/formats.js";
import { checkSchema } from "../../runtime/values/schema/keywords.js";
import { validate } from "../../runtime/values/schema/validate.js";
import { PETS, record, ref, TEXT } from "../support/schemas.js";

const SHAPE: JsonSchema = {
  oneOf: [
    { ...record({ radius: { type: "number" }, kind: { const: "circle" } }), additionalProperties: false },
    { ...record({ side: { exclusiveMinimum: 0 }, kind: { enum: ["square"] } }), additionalProperties: false },
  ],
};

test.each<[JsonSchema, unknown, string]>([
  [SHAPE, { side: 0, kind: "square" }, "side: must be more than 0, got 0"],
  [SHAPE, { kind: "square" }, 'missing "side"'],
  [SHAPE, { side: 1, kind: "oval" }, 'kind: expected "square" or "circle", got "oval"'],
  [SHAPE, { side: 1 }, 'missing "kind"'],
  [SHAPE, 3, "expected object, got 3"],
  [{ ...ref("Pet"), $defs: PETS }, { name: "Rex", kind: "dog", tricks: [1] }, "tricks[0]: expected string, got 1"],
  [{ ...ref("Cat"), $defs: PETS }, { kind: "cat", lives: 9 }, 'missing "name"'],
  [
    { oneOf: [{ required: ["id"] }, { required: ["name"] }] },
    { id: 1, name: "a" },
    "must fit exactly one choice, but an object fits the one with id and the one with name",
  ],
  [{ allOf: [{ minimum: 1 }, { exclusiveMaximum: 3 }] }, 3, "must be less than 3, got 3"],
  [{ not: { enum: ["root"] } }, "root", 'must not be "root"'],
  [{ not: { required: ["a", "b"] } }, { a: 1, b: 1 }, 'must not have "a" along with "b"'],
  [{ not: TEXT }, "a", 'must not fit {"type":"string"}, got "a"'],
  [{ const: null }, 0, "expected null, got 0"],
  [{ multipleOf: 0.01 }, 19.995, "must be a multiple of 0.01, got 19.995"],
  [
    { uniqueItems: true },
    [{ a: 1, b: 2 }, 1, "1", { b: 2, a: 1 }],
    "[3]: repeats item 0, and the items must all differ",
  ],
  [JSON.parse('{"properties":{"a":false,"b":true}}'), { b: 1, a: 1 }, "a: is not allowed"],
  [{ format: "email" }, "ada", 'expected an email address such as ada@example.com, got "ada"'],
])("a refusal says what to change (%#)", (schema, value, problem) => {
  expect(validate(schema, value)).toEqual({ ok: false, problem });
});

const fallback = (key: string, more: JsonSchema = {}): JsonSchema => ({
  properties: { [key]: { default: 1 } },
  ...more,
});

test.each<[string, JsonSchema, unknown, unknown]>([
  [
    "every part of an allOf",
    { allOf: [fallback("a"), fallback("b", { additionalProperties: false })] },
    {},
    { a: 1, b: 1 },
  ],
  [
    "parts that meet further down",
    { allOf: [{ items: fallback("a") }, { items: fallback("b") }] },
    [{}],
    [{ a: 1, b: 1 }],
  ],
  ["the outermost schema first", { allOf: [fallback("a")], properties: { a: { default: 2 } } }, {}, { a: 2 }],
  [
    "only the member that fits as given",
    { oneOf: [fallback("a", { required: ["a"] }), fallback("c", { required: ["b"] })] },
    { b: 0 },
    { b: 0, c: 1 },
  ],
  ["no part of a not", { not: fallback("a", { required: ["a"] }) }, {}, {}],
])("defaults come from %s", (_, schema, given, value) => {
  expect(validate(schema, given)).toEqual({ ok: true, value });
});

test("a price is a multiple of a cent", () => {
  for (const price of [19.99, 0.07, -4.35, 1e21]) expect(validate({ multipleOf: 0.01 }, price).ok).toBe(true);
});

test.each(Object.entries(FORMATS))("the format %s takes its example, and nothing after it", (_, { example, test }) => {
  expect([example, `${example}\n`, `${example} `, `${"a.".repeat(500_000)} `].map(test)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test.each(["allOf", "anyOf", "oneOf"])("a recursive %s reads each level of a value a few times", (keyword) => {
  const member = (key: string): JsonSchema => ({ properties: { next: { $ref: "#" } }, required: [key] });
  const schema = { [keyword]: [member(keyword === "allOf" ? "b" : "a"), member("b")], ...member("b") };
  let reads = 0;
  const chain = (depth: number): object => {
    const next = depth === 0 ? undefined : chain(depth - 1);
    return Object.defineProperty({ b: 1 }, "next", { enumerable: true, get: () => (++reads > 1000 ? 0n : next) });
  };
  expect(validate(schema, chain(100)).ok).toBe(true);
});

test("unions of unions are not multiplied out, and a long list is not compared pair by pair", () => {
  const levels = Array.from({ length: 60 }, (_, n) => [`T${n}`, { anyOf: [ref(`T${n + 1}`), ref(`T${n + 1}`)] }]);
  const schema = { ...ref("T0"), $defs: { ...Object.fromEntries(levels), T60: TEXT } };
  expect(validate(schema, 1)).toEqual({ ok: false, problem: "expected string, got 1" });
  expect(
    validate(
      { uniqueItems: true },
      Array.from({ length: 100_000 }, (_, id) => ({ id })),
    ).ok,
  ).toBe(true);
});

test("a value that holds itself is refused under a recursive union", () => {
  const value: Record<string, unknown> = {};
  value.next = value;
  const result = validate({ oneOf: [{ properties: { next: { $ref: "#" } } }] }, value);
  expect(result).toEqual({ ok: false, problem: expect.stringContaining("holds itself") });
});

test.each([
  [{ not: { if: {} } }, "if"],
  [{ oneOf: [{ format: "iri" }] }, "format: iri"],
  [{ allOf: [{ exclusiveMinimum: true }] }, "exclusiveMinimum: true"],
  [{ multipleOf: 0 }, "multipleOf: 0"],
  [{ $ref: "#/properties/a" }, "$ref: #/properties/a"],
])("%j is refused, since it would not be enforced", (schema, problem) => {
  expect(() => checkSchema(schema as JsonSchema, "t")).toThrow(`uses "${problem}"`);
});

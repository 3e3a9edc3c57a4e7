import { expect, test } from "vitest";
import { isStrict } from "../../runtime/models/openai/schemas.js";

const TEXT = { type: "string" } as const;
const closed = (properties) => ({
  type: "object" as const,
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const words = (count, length = 1) => Array.from({ length: count }, (_, index) => String(index).padEnd(length, "x"));
const nested = (depth) => (depth === 0 ? TEXT : closed({ inner: nested(depth - 1) }));

test.each([
  ["levels", 10, nested],
  ["properties", 5000, (count) => closed(Object.fromEntries(words(count).map((name) => [name, TEXT])))],
  ["enum values", 1000, (count) => closed({ a: { ...TEXT, enum: words(count) } })],
  ["long enum values", 250, (count) => closed({ a: { ...TEXT, enum: words(count, 100) } })],
  ["characters", 120_000, (count) => closed({ ["x".repeat(count)]: TEXT })],
])("strict mode ends at its limit of %s", (_, limit, schemaOf) => {
  expect([isStrict(schemaOf(limit)), isStrict(schemaOf(limit + 1))]).toEqual([true, false]);
});

test.each([
  ["a choice at the root", { ...closed({}), anyOf: [closed({})] }],
  ["a required name that is no property", { ...closed({}), required: ["a"] }],
  ["a boolean schema", closed({ a: true })],
  ["a tuple", closed({ a: { type: "array", items: [TEXT] } })],
  ["oneOf", closed({ a: { oneOf: [TEXT] } })],
])("%s is not strict", (_, schema) => {
  expect(isStrict(schema)).toBe(false);
});

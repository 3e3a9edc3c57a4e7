import { expect, test } from "vitest";
import { parseExactJson } from "../../runtime/values/model-json.js";
import { runnerOf, scripted, tool } from "../support/agents.js";

const STRINGS = { type: "array", items: { type: "string" } };
const POINT = { type: "object", properties: { x: { type: "number" }, label: { type: "string" } }, required: ["x"] };
const REFUSED = Symbol("refused");

test.each([
  ["a list as text", STRINGS, '["tea","jam"]', ["tea", "jam"]],
  ["an object as text, with slips of its own", { $ref: "#/$defs/Point" }, '{"x":"1.5","label":null}', { x: 1.5 }],
  ["objects as text in a list", { type: "array", items: POINT }, ['{"x":1}'], [{ x: 1 }]],
  ["a number as text", { type: "integer" }, "7", 7],
  ["a flag as text", { anyOf: [{ type: "boolean" }, { type: "null" }] }, "false", false],
  ["null for an optional field", { type: "string" }, null, undefined],
  ["null for a field with a default", { type: "string", default: "eu" }, null, "eu"],
  ["null where null is a value", { type: ["string", "null"], default: "eu" }, null, null],
  ["text where text fits too", { anyOf: [STRINGS, { type: "string" }] }, '["tea"]', '["tea"]'],
  ["text where anything fits", {}, "[1]", "[1]"],
  ["a number with a leading zero", { type: "integer" }, "007", REFUSED],
  ["an integer that is not exact", { type: "integer" }, "9007199254740993", REFUSED],
  ["a bare item for a list", STRINGS, "tea", REFUSED],
  ["null for a required field", POINT, { x: null }, REFUSED],
])("a model's argument is repaired only where it has one reading: %s", async (_, schema, sent, got) => {
  const parameters = { type: "object", properties: { value: schema }, $defs: { Point: POINT } };
  const tools = [tool("t", (args) => ({ args }), { parameters })];
  const runner = runnerOf(scripted("a", [{ call: "t", args: { value: sent } }, { text: "Done." }], { tools }));
  await runner.say("Go");
  const wanted = got === REFUSED ? { error: expect.stringContaining("invalid arguments") } : { args: { value: got } };
  expect(await runner.results()).toEqual([wanted]);
});

test("an integer past 2⁵³ is kept as its digits, and nothing else changes", () => {
  const text =
    '{"id":9007199254740993,"safe":9007199254740991,"text":"a \\" 9007199254740993","real":0.12345678901234567}';
  expect(parseExactJson(text)).toEqual({ ...JSON.parse(text), id: "9007199254740993" });
});

import { describe, expect, test } from "vitest";
import type { JsonSchema } from "../../runtime/core/json-schema.js";
import type { HostDeclaration } from "../../runtime/sandbox/functions/host-declaration.js";
import { LANGUAGES } from "../../runtime/sandbox/languages.js";
import { pythonParameterNames } from "../../runtime/sandbox/python/names.js";

const text: JsonSchema = { type: "string" };
const withItem = (item: JsonSchema): JsonSchema => ({
  type: "object",
  properties: { item: { $ref: "#/$defs/Item" } },
  required: ["item"],
  $defs: { Item: { type: "object", properties: { id: { $ref: "#/$defs/Id" } }, required: ["id"] }, Id: item },
});
const untidy: HostDeclaration[] = [
  { name: "ping", description: "", parameters: { type: "object", properties: {}, additionalProperties: false } },
  { name: "by_text", description: "", parameters: withItem(text) },
  { name: "by_number", description: "", parameters: withItem({ type: "integer" }) },
  { name: "by_text_too", description: "", parameters: withItem(text) },
  {
    namespace: "tracker",
    name: "list",
    description: 'Finds **/*.csv and """.\n@ts-nocheck',
    parameters: {
      type: "object",
      properties: { "start-date": { ...text, description: "*/ oops" }, start_date: { type: "integer" }, from: text },
      required: ["start-date"],
    },
    response: { type: "array", items: text },
  },
  { namespace: "tracker", name: "anything", description: "", parameters: { type: "object" } },
  {
    namespace: "tracker",
    name: "label",
    description: "",
    parameters: { type: "object", properties: { kwargs: text }, additionalProperties: { type: "integer" } },
  },
];

function fileOf(language: keyof typeof LANGUAGES): string {
  const { imports, definitions } = LANGUAGES[language].stubs(untidy);
  return `${[...imports, ...definitions].join("\n\n")}\n`;
}

test.each(["python", "javascript"] as const)("stubs of untidy schemas in %s", (language) => {
  expect(fileOf(language)).toMatchSnapshot();
});

test("each parameter has a Python name of its own, and an identifier keeps its name", () => {
  const names = ["from", "from_", "a-b", "a.b", "a_b", "2d", ""];
  expect([...pythonParameterNames(names).values()]).toEqual(["from__", "from_", "a_b_", "a_b__", "a_b", "_2d", "_"]);
});

describe("names in JavaScript", () => {
  const { identifierFor, nameProblem } = LANGUAGES.javascript;

  test("a name that the author did not choose becomes an identifier", () => {
    const names = ["get-sum", "delete", "from", "2fa", "$top", "then"];
    expect(names.map(identifierFor)).toEqual(["get_sum", "delete_", "from", "_2fa", "$top", "then_"]);
  });

  test("a function may not hide a global, but may have the name of a Python builtin", () => {
    expect(["console", "constructor", "await", "a-b", "print"].map(nameProblem)).toEqual([
      "is a JavaScript global",
      "is a JavaScript global",
      "is a reserved word in JavaScript",
      "is not a JavaScript identifier",
      undefined,
    ]);
  });
});

import fc from "fast-check";
import { expect, test } from "vitest";
import type { Json } from "../../runtime/core/json.js";
import type { JsonSchema } from "../../runtime/core/json-schema.js";
import type { LlmRequest } from "../../runtime/core/llm.js";
import { fitsOutputFormat } from "../../runtime/models/anthropic/schemas.js";
import { geminiSchema, responseSchema } from "../../runtime/models/gemini/schemas.js";
import { planOutput } from "../../runtime/models/request/output-schema.js";
import { renameParameters } from "../../runtime/models/request/parameter-names.js";
import { LANGUAGES } from "../../runtime/sandbox/languages.js";
import { withDefinitions } from "../../runtime/values/schema/refs.js";
import { repair } from "../../runtime/values/schema/repair.js";
import { validate } from "../../runtime/values/schema/validate.js";
import { PETS, record, ref, TEXT, tangle } from "../support/schemas.js";

const ADOPT = withDefinitions(record({ pet: ref("Pet") }), PETS);
const REQUEST: LlmRequest = { systemInstruction: "", contents: [], tools: [], config: {} };
const stubsOf = (parameters: JsonSchema, language: keyof typeof LANGUAGES = "python"): string =>
  LANGUAGES[language].stubs([{ name: "adopt", description: "", parameters }]).definitions.join("\n");

test("definitions are found through every combination", () => {
  const schema = { oneOf: [ref("A")], allOf: [ref("B")], not: ref("C") };
  expect(withDefinitions(schema, { A: {}, B: {}, C: {}, D: {} }).$defs).toEqual({ A: {}, B: {}, C: {} });
});

test("slips are repaired inside unions and intersections", () => {
  const sent = { pet: '{"name":"7","kind":"dog","tricks":"[\\"sit\\"]","pup":null}' };
  expect(repair(ADOPT, sent)).toEqual({ pet: { name: "7", kind: "dog", tricks: ["sit"] } });
  expect(repair({ oneOf: [{ const: 1 }, { const: 2 }] }, "2")).toBe(2);
});

test.each(["python", "javascript"] as const)(
  "stubs in %s merge an allOf, and note what a type cannot say",
  (language) => {
    const owner = { properties: { id: TEXT, email: TEXT }, oneOf: [{ required: ["id"] }, { required: ["email"] }] };
    const fee = { ...record({ rate: { const: 0.5 } }), oneOf: [record({ card: TEXT }), record({ iban: TEXT })] };
    expect(stubsOf({ ...ADOPT, properties: { ...ADOPT.properties, owner, fee } }, language)).toMatchSnapshot();
  },
);

test("a tool's root is one object, whose names a provider takes", () => {
  const parameters = {
    allOf: [record({ $top: TEXT })],
    oneOf: [record({ kind: { const: "web" }, url: TEXT }), record({ kind: { const: "disk" } })],
  };
  const { request } = renameParameters({ ...REQUEST, tools: [{ name: "t", description: "", parameters }] }, /^\w+$/);
  expect(request.tools[0]?.parameters).toEqual({
    type: "object",
    description: expect.stringMatching(/^\(oneOf: .*"required":\["kind","url"\].*"kind":\{"enum":\["web"\]\}/),
    properties: {
      top: { ...TEXT, description: 'Stands for "$top".' },
      kind: { anyOf: [{ const: "web" }, { const: "disk" }] },
      url: TEXT,
    },
    required: ["top"],
  });
});

test("an output's intersection is merged, and its union is wrapped", () => {
  const sent = (responseSchema: JsonSchema): JsonSchema | undefined =>
    planOutput({ ...REQUEST, config: { responseSchema } }, () => true).request.config.responseSchema;
  expect(sent({ allOf: [record({ a: TEXT }), record({ b: TEXT })] })).toEqual(record({ a: TEXT, b: TEXT }));
  expect(sent({ ...ref("Pet"), $defs: PETS })?.properties).toEqual({ value: ref("Pet") });
  const list = { type: "array", items: ref("Root") };
  expect(sent({ type: "array", items: { $ref: "#" } })).toMatchObject({
    properties: { value: list },
    $defs: { Root: list },
  });
});

test("Anthropic's structured output takes a plain union, and nothing that its SDK would drop", () => {
  const closed = { ...record({ a: TEXT }), additionalProperties: false };
  const schemas = [{ oneOf: [closed, { const: 1 }] }, { ...closed, oneOf: [closed] }, { ...closed, allOf: [closed] }];
  expect(schemas.map(fitsOutputFormat)).toEqual([true, false, false]);
});

test("Gemini gets merged objects, and reads the other rules in the description", () => {
  const { $defs = {} } = geminiSchema(ADOPT);
  expect($defs.Cat).toEqual({
    ...record({
      kind: { ...TEXT, enum: ["cat"] },
      lives: { type: "integer", description: "(exclusiveMinimum: 0)" },
      name: TEXT,
    }),
  });
  expect($defs.Pet?.anyOf).toEqual([ref("Cat"), ref("Dog")]);
  expect($defs.Merged1?.properties).toMatchObject({ chip: { format: "uuid" }, pup: ref("Merged1") });
  expect(responseSchema({ allOf: [record({ a: TEXT })] })).toEqual(record({ a: TEXT }));
});

test("two thousand types that all reach each other give output of a like size", () => {
  const schema = withDefinitions(record({ first: ref("T0") }), tangle(2000));
  const size = JSON.stringify(schema).length;
  expect(JSON.stringify(geminiSchema(schema)).length).toBeLessThan(4 * size);
  expect(stubsOf(schema).length).toBeLessThan(4 * size);
  expect(repair(schema, { first: { both: { next: '{"id":"1"}' } } })).toEqual({
    first: { both: { next: { id: "1" } } },
  });
});

test("for any schema, a valid value needs no repair and fits what Gemini is sent, and stubs can be written", () => {
  const key = fc.constantFrom("a", "b");
  const scalar = fc.constantFrom<Json>(null, true, 1, 1.5, "1", "x");
  const { schema, value } = fc.letrec<{ schema: JsonSchema; value: Json }>((tie) => {
    const list = fc.array(tie("schema"), { minLength: 1, maxLength: 2 });
    const inner = fc.oneof(tie("schema"), fc.constant(ref("A")), fc.constant({ $ref: "#" }));
    const leaf = fc.record(
      { type: fc.constantFrom("string", "integer", "number", "object", "array", "null") },
      { requiredKeys: [] },
    );
    const fields = fc.record({
      properties: fc.dictionary(key, inner),
      required: fc.subarray(["a"]),
      additionalProperties: fc.boolean(),
    });
    const rule = fc.oneof(
      fields,
      fc.record({ items: inner }),
      fc.record({ allOf: list }),
      fc.record({ oneOf: list }),
      fc.record({ anyOf: list }),
      fc.record({ not: leaf }),
      fc.record({ const: scalar }),
    );
    const both = fc.tuple(leaf, rule, fc.option(rule)).map((parts) => Object.assign({}, ...parts));
    return {
      schema: fc.oneof({ maxDepth: 3 }, leaf, both, both),
      value: fc.oneof(
        { maxDepth: 2 },
        scalar,
        fc.dictionary(key, tie("value")),
        fc.array(tie("value"), { maxLength: 2 }),
      ),
    };
  });
  const property = fc.property(schema, schema, fc.array(value, { minLength: 20 }), (own, A, values) => {
    const root = { allOf: [own, ref("A")], $defs: { A } };
    const sent = geminiSchema(root);
    expect(JSON.stringify(sent)).not.toMatch(/"(oneOf|allOf|not|const)":/);
    expect(stubsOf(root)).toContain("def adopt(");
    for (const valid of values.filter((one) => validate(root, one).ok)) {
      expect(repair(root, valid)).toBe(valid);
      expect(validate(sent, valid).ok).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

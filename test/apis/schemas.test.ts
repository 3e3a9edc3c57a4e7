import { expect, test } from "vitest";
import { checkSchema } from "../../runtime/values/schema/keywords.js";
import { withDefinitions } from "../../runtime/values/schema/refs.js";
import { validate } from "../../runtime/values/schema/validate.js";
import { built, openApi, ref, taking } from "./harness.js";

const text = { type: "string" };
const SCHEMAS = {
  Named: { type: "object", properties: { name: text }, required: ["name"], additionalProperties: false },
  Stored: { properties: { id: { ...text, readOnly: true }, name: text }, required: ["id", "name"] },
  Tree: { properties: { n: { type: "integer" }, kids: { items: { allOf: [ref("Tree"), { required: ["n"] }] } } } },
  Pet: { oneOf: [ref("Cat"), ref("Dog")], properties: { kind: text }, required: ["kind"] },
  Cat: { allOf: [ref("Pet"), { properties: { lives: { type: "integer" } }, required: ["lives"] }] },
  Dog: { allOf: [ref("Pet"), { required: ["bark"] }] },
  Ping: { anyOf: [ref("Pong")] },
  Pong: { anyOf: [ref("Ping"), text] },
  Self: ref("Self"),
};

test.each<[string, object, unknown[], unknown[]]>([
  ["nullable", { type: "string", enum: ["a"], nullable: true }, ["a", null], ["b"]],
  ["nullable beside a reference", { allOf: [ref("Named")], nullable: true }, [null, { name: "" }], [{}]],
  ["nullable beside a choice", { oneOf: [text, { type: "integer" }], nullable: true }, [null, 1], [true]],
  ["a list of types", { type: ["integer", "null"] }, [null, 1], ["1"]],
  [
    "exclusive bounds as flags",
    { minimum: 0, exclusiveMinimum: true, maximum: 2, exclusiveMaximum: false },
    [2],
    [0, 3],
  ],
  ["exclusive bounds as numbers", { exclusiveMaximum: 2, multipleOf: 0.5 }, [1.5], [2, 0.3]],
  ["const", { const: "a" }, ["a"], ["b"]],
  ["numbers where text is meant", { type: "string", enum: [1, true] }, ["1", "true"], [1]],
  ["an item's values on its list", { type: "array", items: text, enum: ["a"] }, [["a"]], ["a"]],
  ["a known format", { ...text, format: "uuid" }, ["123e4567-e89b-42d3-a456-426614174000"], ["x"]],
  ["unknown formats and keywords", { ...text, format: "phone", if: {}, xml: {}, minLength: "3" }, ["x"], [1]],
  ["a pattern", { ...text, pattern: "^a" }, ["ab"], ["b"]],
  ["a pattern of another language", { ...text, pattern: "\\A[[:alpha:]]\\z" }, ["a"], [1]],
  ["a pattern between slashes", { ...text, pattern: "/^a$/i" }, ["a"], [1]],
  [
    "members of oneOf that overlap",
    { oneOf: [{ properties: { a: text } }, { properties: { b: text } }] },
    [{ a: "" }],
    [1],
  ],
  [
    "allOf with a closed member",
    { allOf: [ref("Named"), { properties: { age: { type: "integer" }, name: { minLength: 1 } } }] },
    [{ name: "a", age: 1 }],
    [{ age: 1 }, { name: "" }, { name: 1 }, { name: "a", nmae: "" }],
  ],
  ["a required readOnly property", ref("Stored"), [{ name: "" }, { id: "1", name: "" }], [{}]],
  [
    "patternProperties",
    { type: "object", patternProperties: { "^x": text }, additionalProperties: false },
    [{ x1: "" }],
    [1],
  ],
  ["a tuple", { type: "array", prefixItems: [text], items: { type: "integer" } }, [["a", 1]], [{}]],
  [
    "recursion through allOf",
    ref("Tree"),
    [{ kids: [{ n: 1, kids: [{ n: 2 }] }] }],
    [{ kids: [{ n: 1, kids: [{}] }] }],
  ],
  ["subtypes of a union", ref("Pet"), [{ kind: "cat", lives: 9 }], [{ kind: "cat" }, { lives: 9 }]],
  ["choices that hold each other", ref("Ping"), ["a"], []],
  ["a reference to itself", ref("Self"), ["a"], []],
  ["defaults", { properties: { a: { default: 1 }, b: { ...text, default: null } } }, [{}], [1]],
])("%s: what the API takes passes unchanged, and the rest is refused", (_, schema, taken, refused) => {
  const { api, problems } = built(taking(schema, SCHEMAS));
  expect(problems).toEqual([]);
  const parameters = withDefinitions(api.operations.op.parameters, api.schemas ?? {});
  checkSchema(parameters, "op");
  for (const body of taken) expect(validate(parameters, { body })).toEqual({ ok: true, value: { body } });
  for (const body of refused) expect(validate(parameters, { body }).ok, JSON.stringify(body)).toBe(false);
});

test("a request and a reply share a schema unless it differs between them, and no other schema is kept", () => {
  const content = { "application/json": { schema: ref("Account") } };
  const Account = { properties: { owner: ref("Named"), stored: ref("Stored"), password: { writeOnly: true } } };
  const operation = { operationId: "op", requestBody: { content }, responses: { 200: { content } } };
  const { api } = built(openApi({ "/": { post: operation } }, { components: { schemas: { ...SCHEMAS, Account } } }));
  expect(Object.entries(api.schemas).map(([name, { properties }]) => `${name}: ${Object.keys(properties)}`)).toEqual([
    "Account: owner,stored",
    "AccountInput: owner,stored,password",
    "Named: name",
    "Stored: id,name",
    "StoredInput: name",
  ]);
});

test("a schema that YAML's aliases make vast is refused", () => {
  const levels = Array.from(
    { length: 40 },
    (_, n) => `x-${n + 1}: &s${n + 1} { properties: { a: *s${n}, b: *s${n} } }`,
  );
  const paths =
    "paths: { /: { post: { operationId: op, requestBody: { content: { application/json: { schema: *s40 } } } } } }";
  const document = ["openapi: 3.1.0", "x-0: &s0 {}", ...levels, paths].join("\n");
  expect(built(document, { operations: ["op"], base_url: "http://a.test" }).problems).toEqual([
    expect.stringContaining("a schema is too deep or too large"),
  ]);
});

test("a value that YAML reads as a number keeps its spelling where text is meant", () => {
  const document = `
openapi: 3.1.0
paths:
  /:
    get:
      operationId: op
      parameters:
        - { name: a, in: query, schema: { type: string, enum: [1.0, 2.10, 010, True, x] } }
        - { name: b, in: query, schema: { type: string, const: 1.50 } }`;
  const { a, b } = built(document, { base_url: "http://a.test" }).api.operations.op.parameters.properties;
  expect([a.enum, b.enum]).toEqual([["1.0", "2.10", "010", "True", "x"], ["1.50"]]);
});

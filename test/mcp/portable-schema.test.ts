import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { geminiSchema } from "../../runtime/models/gemini/schemas.js";
import { isStrict } from "../../runtime/models/openai/schemas.js";
import { portableSchema } from "../../runtime/tools/mcp/portable-schema.js";

const [TEXT, NUMBER] = [{ type: "string" }, { type: "number" }];
const object = (properties, more = {}) => ({ type: "object", properties, ...more });

test.each([
  [true, {}],
  [{ oneOf: [TEXT, { const: 1 }] }, { anyOf: [TEXT, { enum: [1] }] }],
  [{ type: "array" }, { type: "array", items: {} }],
  [{ ...TEXT, nullable: true, required: true }, { type: ["string", "null"] }],
  [{ $ref: "other.json" }, {}],
  [
    { ...TEXT, description: "An id.", format: "uuid" },
    { ...TEXT, description: 'An id. (format: "uuid")' },
  ],
  [{ patternProperties: { x: true }, additionalProperties: false }, { description: '(patternProperties: {"x":true})' }],
  ...[
    { items: [TEXT, NUMBER], additionalItems: false },
    { prefixItems: [TEXT, NUMBER], items: false },
  ].map((tuple) => [
    { type: "array", ...tuple },
    {
      type: "array",
      items: { anyOf: [TEXT, NUMBER] },
      description: `(items in order: ${JSON.stringify([TEXT, NUMBER])})`,
    },
  ]),
])("%j is offered as %j", (field, offered) => {
  expect(portableSchema(object({ field, never: false }))).toEqual(object({ field: offered }));
});

test("references of every kind lead into $defs, through cycles too", () => {
  const Node = {
    allOf: [object({ next: { $ref: "#/definitions/Node" } }), object({ id: TEXT }, { required: ["id"] })],
  };
  const source = object({ a: { $ref: "#/definitions/Node" }, b: NUMBER, c: { $ref: "#/properties/b" } });
  expect(portableSchema({ ...source, definitions: { Node } })).toEqual({
    ...object({ a: { $ref: "#/$defs/Node" }, b: NUMBER, c: { $ref: "#/$defs/b" } }),
    $defs: { Node: object({ next: { $ref: "#/$defs/Node" }, id: TEXT }, { required: ["id"] }), b: NUMBER },
  });
});

test("a choice at the root becomes one object", () => {
  const branch = (kind, name) => object({ kind: { const: kind }, [name]: TEXT }, { required: [name] });
  expect(portableSchema({ oneOf: [branch("web", "url"), branch("disk", "path")] })).toEqual(
    object(
      { kind: { anyOf: [{ enum: ["web"] }, { enum: ["disk"] }] }, url: TEXT, path: TEXT },
      { description: '(requires one of these sets: [["url"],["path"]])' },
    ),
  );
});

test("any schema becomes valid 2020-12 that the converters read, and admits what it did", () => {
  const key = fc.constantFrom("a", "b");
  const { schema } = fc.letrec((tie) => {
    const list = fc.array(tie("schema"), { minLength: 1, maxLength: 2 });
    const fields = fc.dictionary(key, tie("schema"), { noNullPrototype: true });
    return {
      schema: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(true, false, TEXT, NUMBER, { const: 1 }, { not: TEXT }, object({ a: { $ref: "#" } })),
        fc.record({ oneOf: list }),
        fc.record({ allOf: list }),
        fc.record({ type: fc.constant("array"), items: fc.oneof(list, tie("schema")) }),
        fc.record({ properties: fields, required: fc.uniqueArray(key), additionalProperties: fc.boolean() }),
      ),
    };
  });
  const leaf = fc.constantFrom(1, "x", null, [], [1, "x"], {}, { a: 1 }, { b: "x" });
  const options = { strict: false };
  const [before, after] = [new Ajv(options), new Ajv2020(options)];
  fc.assert(
    fc.property(schema, fc.array(leaf, { minLength: 8 }), (field, values) => {
      const source = object({ field });
      const offered = portableSchema(source);
      const [admitted, admits] = [before.compile(source), after.compile(offered)];
      for (const value of values) if (admitted({ field: value })) expect(admits({ field: value })).toBe(true);
      expect(isStrict(offered)).toBe(false);
      expect(JSON.stringify(geminiSchema(offered))).not.toMatch(/"(oneOf|allOf|not)":|"items":\[/);
    }),
    { seed: 1, numRuns: 150 },
  );
});

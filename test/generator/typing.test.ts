import { describe, expect, test } from "vitest";
import { generate } from "../../generator/generate.js";
import { packageFile } from "../../runtime/machine/package-file.js";

const PET = { $ref: "#/components/schemas/Pet" };
const json = (schema) => ({ description: "", content: { "application/json": { schema } } });
const DOCUMENT = {
  openapi: "3.0.3",
  info: { title: "Pets", version: "1" },
  servers: [{ url: "https://pets.example.com" }],
  paths: {
    "/pets": {
      get: {
        operationId: "list-pets",
        parameters: [{ name: "limit", in: "query", schema: { type: "integer" } }],
        responses: { 200: json({ type: "array", items: PET }) },
      },
    },
  },
  components: {
    schemas: {
      Named: { type: "object", properties: { name: { type: "string", nullable: true } } },
      Pet: {
        allOf: [
          { $ref: "#/components/schemas/Named" },
          { properties: { kind: { type: "string", enum: ["cat", "dog"] }, mother: PET, tags: { type: "object" } } },
        ],
      },
    },
  },
};

/** The first agent is the root. */
function built(agents: string, more = "") {
  const text = `version: 1
defaults: { model: openai/m }
types: { Word: { fields: { kind: { enum: [word] }, value: string } }, Count: { fields: { kind: { enum: [count] }, value: integer } }, A: { fields: { a: string } }, B: { fields: { b: integer } }, Row: { fields: { cells: list<B> } } }
functions: { get_a: { returns: A }, take: { params: { text: string } } }
apis: { pets: { openapi: pets.json, operations: ["*"] } }
${more}
root: ${/\w+/.exec(agents)[0]}
agents:
  a: { instruction: A., output: A }
  b: { instruction: B., output: B }
  say: { instruction: Say. }
  fetch: { call: get_a }
${agents.replace(/^\s*/gm, "  ")}`;
  const read = (path) => Buffer.from(path.endsWith(".json") ? JSON.stringify(DOCUMENT) : text);
  const { diagnostics, files } = generate(["app.agent.yaml"], {
    dir: packageFile("project"),
    folders: { spec: ".", generated: "g" },
    read,
  });
  const problems = diagnostics.filter(({ code }) => !/^un(reachable|used)/.test(code)).map(({ code }) => code);
  return { problems, module: files.get("g/app.ts") };
}

test.each([
  ["{ sequence: [a, b] }", "B[]"],
  ["{ sequence: [a, say] }", "A[]"],
  ["{ sequence: [fetch, say] }", "string[]"],
  ["{ sequence: [b, fetch] }", "A[]"],
  ["{ switch: { by: cell.b, cases: { 1: a }, default: say } }", "(A | string)[]"],
  ["{ map: { over: row.cells, as: inner, agent: b } }", "B[][]"],
])("a map of %s gives %s", (item, type) => {
  const { module } = built(
    `all: { map: { over: row.cells, as: cell, agent: item } }\nitem: ${item}`,
    "state: { row: Row }",
  );
  expect(/export type AppOutput = (.*);/.exec(module)[1]).toBe(type);
});

test("two maps may give one key items of different types, and an inner map may go over an outer one's item", () => {
  const { problems } = built(
    `both: { sequence: [rows_map, texts_map] }
    rows_map: { map: { over: rows, as: item, agent: cells_map } }
    cells_map: { map: { over: item.cells, as: item, agent: cell } }
    cell: { instruction: "{item.b}" }
    texts_map: { map: { over: texts, as: item, agent: use } }
    use: { call: take, args: { text: item } }`,
    "state: { rows: list<Row>, texts: list<string> }",
  );
  expect(problems).toEqual([]);
});

test.each([
  [
    "a result that does not fit its key",
    "m: { map: { over: texts, as: t, agent: a }, save_as: texts }",
    "save-type-mismatch",
  ],
  ["a call's result that does not fit its key", "m: { call: get_a, save_as: texts }", "save-type-mismatch"],
  ["an item that does not fit its key", "m: { map: { over: texts, as: texts, agent: a } }", "path-type-mismatch"],
  ["a map of itself", "m: { map: { over: texts, as: t, agent: m }, save_as: x }", "agent-cycle"],
  ["a switch to itself", "m: { switch: { by: texts.x, cases: { x: a }, default: m } }", "agent-cycle"],
  ["a call of an agent", "m: { call: a }", "unknown-function"],
  [
    "a key that only an item has saved",
    'm: { sequence: [e, r] }\ne: { map: { over: texts, as: t, agent: s } }\ns: { instruction: S., save_as: x }\nr: { instruction: "{x}" }',
    "item-outside-map",
  ],
  [
    "a list that is loaded too late",
    "m: { sequence: [e, l] }\ne: { map: { over: all, as: t, agent: a } }\nl: { call: list-pets, save_as: all }",
    "read-before-save",
  ],
  [
    "a key that only another case saves",
    'm: { switch: { by: flag, cases: { x: s }, default: r } }\ns: { instruction: S., save_as: x }\nr: { instruction: "{x}" }',
    "read-before-save",
  ],
  [
    "an item that saves to the user's state",
    'm: { map: { over: texts, as: t, agent: s } }\ns: { instruction: S., save_as: "user:x" }',
    "item-outside-map",
  ],
  [
    "an until that its loop never changes",
    "m: { sequence: [l, j] }\nl: { loop: { agents: [a], max_rounds: 2, until: v.ok } }\nj: { instruction: J., output: { fields: { ok: boolean } }, save_as: v }",
    "no-effect",
  ],
  ["args without a call", "m: { sequence: [a], args: { x: texts } }", "misplaced-key"],
  ["a model's limit on a workflow", "m: { sequence: [a], limits: { turns: 2 } }", "misplaced-key"],
])("%s is reported", (_, agents, code) => {
  expect(built(agents, "state: { texts: list<string>, flag: string }").problems).toContain(code);
});

test("a switch by a tag narrows its union for the agents that run only beneath one case", () => {
  const more = "state: { shape: Word | Count }";
  const problemsOf = (cases) =>
    built(`m: { switch: { by: shape.kind, ${cases} } }\nuse: { call: take, args: { text: shape.value } }`, more)
      .problems;
  expect(["cases: { word: use, count: say }", "cases: { count: say }, default: use"].map(problemsOf)).toEqual([[], []]);
  expect(["cases: { word: say, count: use }", "cases: { word: use }, default: use"].flatMap(problemsOf)).toEqual([
    "path-type-mismatch",
    "path-type-mismatch",
  ]);
});

test("a declared key that a map fills is not required of a run", () => {
  const { module } = built(
    "m: { map: { over: texts, as: text, agent: say } }",
    "state: { texts: list<string>, text: string }",
  );
  expect(module).toContain('text: { schema: { type: "string" } }');
});

describe("a path into an API's reply", () => {
  const problemsOf = (item, more = "") =>
    built(
      `m: { sequence: [load, each] }\nload: { call: pets.list-pets, save_as: all }\neach: { map: { over: all, as: pet, agent: item } }\nitem: ${item}`,
      more,
    ).problems;

  test.each([
    ['{ instruction: "{pet.mother.mother.name} {pet.tags.any}" }', []],
    ['{ instruction: "{pet.mother.nmae}" }', ["unknown-field"]],
    ["{ call: take, args: { text: pet.name } }", []],
    ["{ call: take, args: { text: pet.mother } }", ["path-type-mismatch"]],
    ["{ call: list-pets, args: { limit: pet.name } }", ["path-type-mismatch"]],
    ["{ switch: { by: pet.kind, cases: { cat: a, dog: b } } }", []],
    ["{ switch: { by: pet.kind, cases: { cat: a, cow: b } } }", ["missing-case", "impossible-case"]],
  ])("is checked against the document: %s", (item, expected) => {
    expect(problemsOf(item)).toEqual(expected);
  });

  test("may be saved as a declared type that it could fit", () => {
    const pet = (type) => `state: { all?: { type: list<${type}> } }`;
    expect([problemsOf("{ instruction: Hi. }", pet("A")), problemsOf("{ instruction: Hi. }", pet("string"))]).toEqual([
      [],
      ["save-type-mismatch"],
    ]);
  });
});

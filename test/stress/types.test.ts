import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withDefinitions } from "../../runtime/values/schema/refs.js";
import { validate } from "../../runtime/values/schema/validate.js";
import { builtProject } from "../support/built-project.js";
import { pyrightErrors } from "../support/pyright.js";

const SEED = 20_240_131;
const TYPES = 60;
const KEYS = ["a", "b", "from", "two words", "str"];

/** A type as a spec writes it, and its valid values. */
interface Sample {
  written: Record<string, unknown>;
  values: fc.Arbitrary<unknown>;
}

const sample = (type: string, values: fc.Arbitrary<unknown>, bounds = {}): Sample => ({
  written: { type, ...bounds },
  values,
});
const mapOf = (values: fc.Arbitrary<unknown>, size = {}) =>
  fc.dictionary(fc.constantFrom(...KEYS), values, { maxKeys: 2, noNullPrototype: true, ...size });

const SCALARS = [
  sample("string", fc.constantFrom("", "x", "日本")),
  sample("integer", fc.integer({ min: -9, max: 9 })),
  sample("number", fc.constantFrom(-1.5, 0, 2.25)),
  sample("boolean", fc.boolean()),
  sample("date", fc.constant("2024-02-29")),
  sample("datetime", fc.constant("2024-01-31T09:30:00+01:00")),
];
const LEAVES: Sample[] = [
  ...SCALARS,
  sample("json", fc.constantFrom(null, 1, "x", [1, { a: null }])),
  sample("integer", fc.integer({ min: 1, max: 3 }), { minimum: 1, maximum: 3 }),
  sample("string", fc.constantFrom("😀😀", "ab"), { min_length: 2, max_length: 2 }),
  sample("string", fc.constantFrom("x", "xx"), { pattern: "^x+$" }),
  { written: { enum: ["x", "y"] }, values: fc.constantFrom("x", "y") },
  { written: { enum: [1, "x", false] }, values: fc.constantFrom(1, "x", false) },
];

let draws = 0;
const draw = <T>(values: fc.Arbitrary<T>) => fc.sample(values, { seed: SEED + draws++, numRuns: 1 })[0] as T;
const pick = <T>(choices: T[]) => draw(fc.noBias(fc.constantFrom(...choices)));

function objectType(self: string, parts: Sample[]): Sample {
  const fields: Record<string, unknown> = {};
  const model: Record<string, fc.Arbitrary<unknown>> = {};
  const requiredKeys: string[] = [];
  for (const key of KEYS.filter(() => pick([true, false]))) {
    const { written, values } = pick(parts);
    const presence = pick(["required", "required", "optional", "default"]);
    fields[presence === "optional" ? `${key}?` : key] =
      presence === "default" ? { ...written, default: draw(values) } : written;
    model[key] = values;
    if (presence === "required") requiredKeys.push(key);
  }
  const flat = fc.record(model, { requiredKeys, noNullPrototype: true });
  if (!self || pick([true, false])) return { written: { fields }, values: flat };
  const nested = fc.tuple(flat, flat).map(([outer, inner]) => ({ ...outer, next: [inner, null] }));
  return { written: { fields: { ...fields, "next?": `list<${self} | null>` } }, values: fc.oneof(flat, nested) };
}

/** Each type builds on earlier ones. A union holds one object at most, since TypeScript pools its members' keys. */
function randomTypes() {
  const types = [...LEAVES];
  while (types.length < TYPES) {
    const named = types.map(({ values }, index) => sample(`T${index}`, values));
    const { written, values } = pick(named);
    const scalar = pick([...SCALARS, sample("null", fc.constant(null))]);
    const object = () => objectType(`T${types.length}`, [...named, ...LEAVES, objectType("", LEAVES)]);
    const forms = [
      () => sample(`list<${written.type}>`, fc.array(values, { maxLength: 2 })),
      () =>
        sample(`list<${written.type}>`, fc.array(values, { minLength: 1, maxLength: 2 }), {
          min_length: 1,
          max_length: 2,
        }),
      () => sample(`map<${written.type}>`, mapOf(values, { minKeys: 1 }), { min_length: 1 }),
      () => sample(`${written.type} | ${scalar.written.type}`, fc.oneof(values, scalar.values)),
      object,
      object,
      object,
    ];
    types.push(pick(forms)());
  }
  return types;
}

/** Changes one place in a value, which mostly makes it invalid. */
function mutate(value: unknown): unknown {
  const stranger = pick([null, "z", "2023-02-29", 7, 0.5, true, [], {}, [7, 7, 7]]);
  if (typeof value !== "object" || value === null || pick([true, false, false, false])) return stranger;
  if (Array.isArray(value)) return [mutate(value[0]), ...value.slice(1)];
  const key = pick([...Object.keys(value), "extra"]);
  const { [key]: old, ...rest } = value as Record<string, unknown>;
  return pick([true, false, false]) ? rest : { ...rest, [key]: mutate(old) };
}

/** The part of a schema that a type checker can see. In Python, a bool is an int. */
function staticPart(schema: object, language: "typescript" | "python") {
  const numbers = { typescript: ['"number"', '"number"'], python: ['["integer","boolean"]', '["number","boolean"]'] }[
    language
  ];
  const text = JSON.stringify(schema, (key, value) =>
    /^(m(in|ax)[a-zA-Z]+|pattern|format)$/.test(key) ? undefined : value,
  );
  return JSON.parse(
    text.replace(/(?<="type":)"(integer|number)"/g, (_, kind) => numbers[kind === "integer" ? 0 : 1] ?? ""),
  );
}

const python = (value: unknown) =>
  JSON.stringify(value).replace(/\b(null|true|false)\b/g, (word) => ({ null: "None", true: "True" })[word] ?? "False");

test("TypeScript, Python, JSON Schema and the validator agree on random types and values", async () => {
  const types = randomTypes();
  const functions = Object.fromEntries(
    types.map((_, at) => [`f${at}`, { description: "Takes one.", params: { value: `T${at}` } }]),
  );
  const project = builtProject({
    "spec/random.agent.yaml": JSON.stringify({
      version: 1,
      types: Object.fromEntries(types.map(({ written }, index) => [`T${index}`, written])),
      functions,
      sandboxes: { python: { functions: Object.keys(functions) } },
      agents: { main: { model: "openai/any", instruction: "Go.", tools: ["python"] } },
    }),
  });
  const { declaration } = await import(project.path("generated/random.ts"));
  const date = (text: string) => /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
  const formats = { date, "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[+-]\d\d:\d\d)$/ };
  const ajv = new Ajv2020({ strictTypes: false, formats, code: { optimize: false } });

  const typescript = ['import type * as random from "./generated/random.js";'];
  const calls = ["from generated.random import *"];
  const refusedCalls: string[] = [];
  for (const [index, { values }] of types.entries()) {
    const schema = withDefinitions(declaration.types[`T${index}`], declaration.types);
    const [fits, fitsTypeScript, fitsPython] = [
      schema,
      staticPart(schema, "typescript"),
      staticPart(schema, "python"),
    ].map((one) => ajv.compile(one));
    const valid = fc.sample(values, { seed: SEED, numRuns: 4 });
    for (const value of [...valid, ...valid.map(mutate), ...valid.map(mutate)]) {
      const checked = validate(schema, value);
      const label = `T${index}: ${JSON.stringify(value)}`;
      expect(checked.ok, label).toBe(fits?.(value));
      if (valid.includes(value)) expect(checked.ok, label).toBe(true);
      if (checked.ok) expect(fits?.(checked.value), label).toBe(true);

      const assign = (shown: unknown) =>
        `export const v${typescript.length}: random.T${index} = ${JSON.stringify(shown)};`;
      if (checked.ok) typescript.push(assign(checked.value));
      else if (!fitsTypeScript?.(value)) typescript.push("// @ts-expect-error", assign(value));
      calls.push(`f${index}(${python(value)})`);
      if (!fitsPython?.(value)) refusedCalls.push(calls.at(-1) ?? "");
    }
  }
  project.write({ "values.ts": typescript.join("\n"), "values.py": calls.join("\n") });

  expect(refusedCalls.length).toBeGreaterThan(TYPES * 3);
  expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
  const refused = pyrightErrors(project, "values.py", "generated/random.pyi").map(({ file, line, message }) =>
    file.endsWith(".py") ? calls[line - 1] : message,
  );
  expect(new Set(refused)).toEqual(new Set(refusedCalls));
});

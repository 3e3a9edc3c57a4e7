import type { JsonSchema, JsonType } from "../../core/json-schema.js";
import { compact, jsonEquals } from "../json.js";
import { isAnnotation } from "./keywords.js";
import { layersOf } from "./refs.js";

// Readers other than the validator want one schema where there is an `allOf`. A merged schema admits all that the
// original does. Only one level is merged, and the schemas beneath keep their identity, by which a walk sees a cycle.

const NESTING = ["$ref", "allOf", "anyOf", "oneOf", "properties", "additionalProperties", "items"] as const;
const MOST_RULE_CHARACTERS = 400;

export function choicesIn({ anyOf, oneOf }: JsonSchema): readonly JsonSchema[] | undefined {
  return anyOf ?? oneOf;
}

/** The values that `const` or `enum` allows. */
export function valuesOf(schema: JsonSchema): JsonSchema["enum"] {
  return schema.const === undefined ? schema.enum : [schema.const];
}

/** A rule in words for a description, where a schema cannot state it. */
export function ruleText(keyword: string, value: unknown): string {
  return `${keyword}: ${JSON.stringify(value)}`;
}

export function withRules(description: string | undefined, rules: readonly string[]): string | undefined {
  return rules.length === 0 ? description : `${description ?? ""} (${rules.join("; ")})`.trimStart();
}

/** `schema` with no `allOf`. A reference stays one if nothing beside it changes its shape. */
export function flattened(schema: JsonSchema, root: JsonSchema): JsonSchema {
  if (!schema.allOf && (schema.$ref === undefined || !addsShape(schema))) return schema;
  const inline = layersOf(schema, {});
  const [reference, ...others] = inline.filter(({ $ref }) => $ref !== undefined);
  if (reference?.$ref === undefined || others.length > 0 || inline.some(addsShape)) return opened(schema, root);
  return { ...mergedLayers(inline, root), $ref: reference.$ref };
}

/** `schema` with neither `allOf` nor `$ref`. */
export function opened(schema: JsonSchema, root: JsonSchema): JsonSchema {
  return schema.allOf || schema.$ref !== undefined ? mergedLayers(layersOf(schema, root), root) : schema;
}

function addsShape(schema: JsonSchema): boolean {
  return Boolean(schema.properties ?? schema.required ?? schema.items ?? choicesIn(schema) ?? valuesOf(schema));
}

/** The members of a union, each with the type and the fields that stand beside the union. */
export function alternativesOf(schema: JsonSchema, root: JsonSchema): readonly JsonSchema[] | undefined {
  const choices = choicesIn(schema);
  if (!choices || !(schema.type ?? schema.properties ?? schema.items)) return choices;
  const { anyOf, oneOf, description, ...shared } = schema;
  return choices
    .map((choice) => {
      const layers = layersOf(choice, root);
      // Unions are not multiplied out, and a subtype has the shared part already.
      if (layers.some(choicesIn) || (choice.$ref !== undefined && !addsShape(shared))) return choice;
      return mergedLayers([...layers, shared], root);
    })
    .filter(({ type }) => type?.length !== 0);
}

function mergedLayers(layers: readonly JsonSchema[], root: JsonSchema): JsonSchema {
  const whole = new Map<string, unknown>();
  const fields = new Map<string, JsonSchema>();
  const rules: string[] = [];
  for (const { $ref, allOf, $defs, properties, ...layer } of layers) {
    if (properties) whole.set("properties", undefined);
    for (const [key, field] of Object.entries(properties ?? {})) fields.set(key, narrower(fields.get(key), field));
    for (const [keyword, value] of Object.entries(layer)) {
      const isUnion = keyword === "anyOf" || keyword === "oneOf";
      if (isUnion && isSettled(value as JsonSchema[], layers, root)) continue;
      const known = isUnion ? (whole.get("anyOf") ?? whole.get("oneOf")) : whole.get(keyword);
      const both = known === undefined ? value : combined(keyword, known, value);
      if (both !== undefined) whole.set(keyword, both);
      else rules.push(`also ${ruleText(keyword, value)}`.slice(0, MOST_RULE_CHARACTERS));
    }
  }
  if (whole.has("properties")) whole.set("properties", Object.fromEntries(fields));
  const schema: JsonSchema = Object.fromEntries(whole);
  return compact<JsonSchema>({ ...schema, description: withRules(schema.description, rules) });
}

/** Whether the layers are those of one of the union's own members, as when a subtype extends the union that lists it. */
function isSettled(choices: readonly JsonSchema[], layers: readonly JsonSchema[], root: JsonSchema): boolean {
  return choices.some(({ $ref }) => $ref !== undefined && layers.includes(layersOf({ $ref }, root)[1] ?? {}));
}

/** Of two schemas for one value, the outer one wins where they cannot simply be laid over each other. */
function narrower(outer: JsonSchema | undefined, inner: JsonSchema): JsonSchema {
  if (outer === undefined) return inner;
  const nests = (schema: JsonSchema): boolean => NESTING.some((keyword) => schema[keyword] !== undefined);
  if (nests(outer)) return outer;
  if (nests(inner)) return valuesOf(outer) ? outer : inner;
  return mergedLayers([outer, inner], {});
}

/** One value of a keyword that says what two do, if there is one. */
function combined(keyword: string, outer: unknown, inner: unknown): unknown {
  if (isAnnotation(keyword) || keyword === "default" || jsonEquals(outer, inner)) return outer;
  if (/^(min|exclusiveMin)/.test(keyword)) return Math.max(Number(outer), Number(inner));
  if (/^(max|exclusiveMax)/.test(keyword)) return Math.min(Number(outer), Number(inner));
  const [first, second] = [[outer].flat(), [inner].flat()];
  switch (keyword) {
    case "required":
      return [...new Set([...first, ...second])];
    case "enum":
      return first.filter((value) => second.some((other) => jsonEquals(value, other)));
    case "type":
      return commonTypes(first as JsonType[], second as JsonType[]);
    case "items":
      return narrower(outer as JsonSchema, inner as JsonSchema);
    case "additionalProperties":
      return outer === true || inner === false ? inner : outer;
    default:
      return undefined;
  }
}

function commonTypes(first: readonly JsonType[], second: readonly JsonType[]): JsonSchema["type"] {
  const isIn = (type: JsonType, types: readonly JsonType[]): boolean =>
    types.includes(type) || (type === "integer" && types.includes("number"));
  const common = [...new Set([...first, ...second])].filter((type) => isIn(type, first) && isIn(type, second));
  return common.length === 1 ? common[0] : common;
}

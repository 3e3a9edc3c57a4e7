import type { Json, JsonObject } from "../../core/json.js";
import type { JsonSchema, JsonType } from "../../core/json-schema.js";
import { compact, getOwn, isRecord } from "../json.js";
import { parseExactJson } from "../model-json.js";
import { alternativesOf, choicesIn, opened, valuesOf } from "./merge.js";
import { MAX_VALUE_DEPTH } from "./validate.js";

const ANY: JsonSchema = {};

/**
 * Mends the slips of a model's value that have only one reading: JSON text where the schema takes no text, and `null` for
 * an optional field that cannot be null. Any other value is left for validation to judge. A value that needs no repair
 * is returned as it is, and is not copied.
 */
export function repair(schema: JsonSchema, value: Json): Json {
  return repairAt([schema], value, schema, 0);
}

/** A number or a boolean has no other reading. */
function isPlainScalar(value: Json): boolean {
  return typeof value === "number" || typeof value === "boolean";
}

/** The value may fit any of `schemas`, so it is changed only if that is wrong for them all. */
function repairAt(schemas: readonly JsonSchema[], given: Json, root: JsonSchema, depth: number): Json {
  if (isPlainScalar(given)) return given;
  const choices = choicesOf(schemas, root);
  if (depth > MAX_VALUE_DEPTH || choices.length === 0) return given;
  const value = choices.some((choice) => admitsKindOf(choice, given)) ? given : reread(given, choices);
  if (typeof value !== "object" || value === null) return value;
  const fitting = choices.filter((choice) => admitsKindOf(choice, value));
  if (Array.isArray(value)) {
    const items = fitting.map(({ items = ANY }) => items);
    const repaired = value.map((item) => repairAt(items, item, root, depth + 1));
    return repaired.every((item, index) => item === value[index]) ? value : repaired;
  }
  const tagged = fitting.length > 1 ? fitting.filter((choice) => hasTagsOf(choice, value)) : fitting;
  return repairFields(tagged.length > 0 ? tagged : fitting, value, root, depth);
}

/** Whether each text of the value is among those that its field lists. A member of a union is known by such fields. */
function hasTagsOf({ properties = {} }: JsonSchema, value: JsonObject): boolean {
  return Object.entries(properties).every(([key, field]) => {
    const given = getOwn(value, key);
    return typeof given !== "string" || (valuesOf(field)?.includes(given) ?? true);
  });
}

function repairFields(objects: readonly JsonSchema[], value: JsonObject, root: JsonSchema, depth: number): JsonObject {
  const repairs = new Map<string, Json | undefined>();
  for (const key of Object.keys(value)) {
    const given = value[key] as Json;
    if (isPlainScalar(given)) continue;
    const schemas = objects.map((object) => schemaOfField(object, key)).filter((schema) => schema !== undefined);
    const isAbsent =
      given === null &&
      schemas.length > 0 &&
      objects.every(({ required }) => !required?.includes(key)) &&
      !choicesOf(schemas, root).some((choice) => admitsKindOf(choice, null));
    const field = isAbsent ? undefined : repairAt(schemas, given, root, depth + 1);
    if (field !== given) repairs.set(key, field);
  }
  if (repairs.size === 0) return value;
  return compact<Partial<JsonObject>>({ ...value, ...Object.fromEntries(repairs) }) as JsonObject;
}

function schemaOfField({ properties, additionalProperties = true }: JsonSchema, key: string): JsonSchema | undefined {
  const schema = getOwn(properties, key) ?? additionalProperties;
  return schema === true ? ANY : schema || undefined;
}

/** The value that a text holds as JSON, if that is of a kind that one of the choices takes. */
function reread(value: Json, choices: readonly JsonSchema[]): Json {
  const other = typeof value === "string" ? parsed(value) : undefined;
  // "null" may as well be a name, so it is never taken for nothing.
  return other !== undefined && other !== null && choices.some((choice) => admitsKindOf(choice, other)) ? other : value;
}

function parsed(text: string): Json | undefined {
  try {
    return parseExactJson(text) as Json;
  } catch {
    return undefined;
  }
}

const plainChoices = new WeakMap<JsonSchema, Map<JsonSchema, readonly JsonSchema[]>>();

/** The schemas that references and combinations lead to. One that cannot be followed admits anything. */
function choicesOf(schemas: readonly JsonSchema[], root: JsonSchema): readonly JsonSchema[] {
  if (schemas.every(isPlain)) return schemas;
  const known = plainChoices.get(root) ?? new Map<JsonSchema, readonly JsonSchema[]>();
  plainChoices.set(root, known);
  const choices = new Set<JsonSchema>();
  for (const schema of schemas) {
    const own = known.get(schema) ?? leavesOf(schema, root);
    known.set(schema, own);
    for (const choice of own) choices.add(choice);
  }
  return [...choices];
}

function isPlain(schema: JsonSchema): boolean {
  return schema.$ref === undefined && !schema.allOf && !choicesIn(schema);
}

function leavesOf(start: JsonSchema, root: JsonSchema): JsonSchema[] {
  const leaves: JsonSchema[] = [];
  const reached = new Set([start]);
  for (const schema of reached) {
    const whole = opened(schema, root);
    const members = alternativesOf(whole, root);
    if (members) for (const member of members) reached.add(member);
    else leaves.push(whole);
  }
  return leaves;
}

function admitsKindOf(schema: JsonSchema, value: Json): boolean {
  const { type } = schema;
  const kind = kindOf(value);
  if (type === undefined) return valuesOf(schema)?.some((member) => kindOf(member) === kind) ?? true;
  const admits = (one: JsonType): boolean => one === kind || (one === "integer" && kind === "number");
  return typeof type === "string" ? admits(type) : type.some(admits);
}

function kindOf(value: Json): string {
  if (value === null) return "null";
  if (isRecord(value)) return "object";
  return Array.isArray(value) ? "array" : typeof value;
}

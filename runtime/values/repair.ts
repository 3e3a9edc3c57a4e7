import type { Json, JsonObject } from "../core/json.js";
import type { JsonSchema, JsonType } from "../core/json-schema.js";
import { compact, getOwn, isRecord } from "./json.js";
import { parseExactJson } from "./model-json.js";
import { refName } from "./schema-refs.js";
import { MAX_VALUE_DEPTH } from "./validate.js";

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
    const items = fitting.map(({ items = {} }) => items);
    const repaired = value.map((item) => repairAt(items, item, root, depth + 1));
    return repaired.every((item, index) => item === value[index]) ? value : repaired;
  }
  return repairFields(fitting, value, root, depth);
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
  return schema === true ? {} : schema || undefined;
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

/** The schemas that references and unions lead to. One that cannot be followed admits anything. */
function choicesOf(schemas: readonly JsonSchema[], root: JsonSchema): readonly JsonSchema[] {
  const isPlain = ({ $ref, anyOf, type }: JsonSchema): boolean => type !== undefined || ($ref === undefined && !anyOf);
  if (schemas.every(isPlain)) return schemas;
  const reached = new Set(schemas);
  for (const schema of reached) {
    const { $ref, anyOf = [] } = schema;
    if (isPlain(schema)) continue;
    if ($ref !== undefined) reached.add($ref === "#" ? root : (getOwn(root.$defs, refName($ref)) ?? {}));
    for (const member of anyOf) reached.add(member);
  }
  return [...reached].filter(isPlain);
}

function admitsKindOf({ type, enum: members }: JsonSchema, value: Json): boolean {
  const kind = kindOf(value);
  if (type === undefined) return members?.some((member) => kindOf(member) === kind) ?? true;
  const admits = (one: JsonType): boolean => one === kind || (one === "integer" && kind === "number");
  return typeof type === "string" ? admits(type) : type.some(admits);
}

function kindOf(value: Json): string {
  if (value === null) return "null";
  if (isRecord(value)) return "object";
  return Array.isArray(value) ? "array" : typeof value;
}

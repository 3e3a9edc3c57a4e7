// The keywords of a document's schema that hold no other schema, in the forms that the validator enforces.
import type { Json } from "../../runtime/core/json.js";
import { isTypeName, type JsonSchema, type JsonType } from "../../runtime/core/json-schema.js";
import { FORMATS } from "../../runtime/values/schema/formats.js";
import type { Layers } from "./layers.js";

const COUNTS = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
/** These say no more than the type does. */
const PLAIN_FORMATS = /^(u?int\d*|float|double|number|integer|string|binary|password)$/;

export function isNullable(layers: Pick<Layers, "get">): boolean {
  return layers.get("nullable") === true || layers.get("x-nullable") === true;
}

export function typesOf(layers: Layers): JsonType[] {
  const stated = [layers.get("type")]
    .flat()
    .map((type) => (type === "file" ? "string" : type === null ? "null" : type));
  const types = stated.filter(isTypeName);
  if (types.length > 0) return [...new Set(types)];
  return layers.get("properties") ? ["object"] : layers.get("items") ? ["array"] : [];
}

/** YAML often gives a number where its author meant text, and some authors put an item's values on the list. */
export function valuesOf(layers: Layers, types: readonly JsonType[]): Json[] | undefined {
  const only = layers.holderOf("const")?.at("const");
  const nodes = only ? [only] : layers.holderOf("enum")?.children("enum");
  const listed = only ? [only.value] : layers.get("enum");
  if (!Array.isArray(listed) || !listed.every(isScalar) || types.includes("array")) return undefined;
  const values = listed.map((value, index) => {
    if (value === null || types.length === 0 || types.includes(kindOf(value, types))) return value;
    if (types.includes("string")) return nodes?.[index]?.spelling();
    return types.includes("boolean") ? String(value) === "true" : Number(value);
  });
  const known = values.filter((value) => value !== undefined).filter((value) => !Number.isNaN(value));
  return known.length === 0 || known.length < values.length ? undefined : [...new Set(known)];
}

function kindOf(value: string | number | boolean, types: readonly JsonType[]): JsonType {
  return Number.isInteger(value) && types.includes("integer") ? "integer" : (typeof value as JsonType);
}

function isScalar(value: unknown): value is string | number | boolean | null {
  return value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}

/** The rules that a value must keep, and as `notes` what a model should know and the validator cannot check. */
export function rulesOf(layers: Layers): { rules: JsonSchema; notes: string[] } {
  const rules: Record<string, unknown> = {};
  const notes: string[] = [];
  for (const [inclusive, exclusive] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    const [bound, beyond] = [layers.get(inclusive), layers.get(exclusive)];
    if (Number.isFinite(bound)) rules[beyond === true ? exclusive : inclusive] = bound;
    if (Number.isFinite(beyond)) rules[exclusive] = beyond;
  }
  for (const keyword of COUNTS) {
    const count = layers.get(keyword);
    if (Number.isSafeInteger(count) && Number(count) >= 0) rules[keyword] = count;
  }
  const [step, pattern, format, fallback] = ["multipleOf", "pattern", "format", "default"].map((key) =>
    layers.get(key),
  );
  if (Number.isFinite(step) && Number(step) > 0) rules.multipleOf = step;
  if (layers.get("uniqueItems") === true) rules.uniqueItems = true;
  if (typeof pattern === "string" && isUsable(pattern)) rules.pattern = pattern;
  else if (typeof pattern === "string") notes.push(`Pattern: ${pattern}`);
  if (typeof format === "string" && Object.hasOwn(FORMATS, format)) rules.format = format;
  else if (typeof format === "string" && format !== "" && !PLAIN_FORMATS.test(format)) notes.push(`Format: ${format}.`);
  // As a keyword, a default would be filled in and sent, and so could overwrite what the server holds.
  if (fallback !== undefined && fallback !== null && [fallback].flat().every(isScalar))
    notes.push(`Default: ${JSON.stringify(fallback)}.`);
  return { rules, notes };
}

/** A pattern between slashes is another language's literal, whose slashes the value does not hold. */
function isUsable(pattern: string): boolean {
  try {
    return new RegExp(pattern, "u").unicode && !/^\/(\^.*|.*\$)\/[a-z]*$/s.test(pattern);
  } catch {
    return false;
  }
}

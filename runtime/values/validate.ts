import { AdkError } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { JsonSchema, JsonType } from "../core/json-schema.js";
import { isDate, isDateTime } from "./dates.js";
import { getOwn, isRecord, setOwn } from "./json.js";
import { refName } from "./schema-refs.js";

/** Deeper values are refused, which also stops at a cycle. */
export const MAX_VALUE_DEPTH = 200;

export type Validated = { readonly ok: true; readonly value: Json } | { readonly ok: false; readonly problem: string };

/**
 * Checks a value against a schema and returns a JSON copy of it, with defaults filled in.
 * The schema is read as it is, so nothing is compiled before the first call.
 */
export function validate(schema: JsonSchema, value: unknown): Validated {
  const result = check(schema, value, { root: schema, seen: undefined }, 0);
  return result instanceof Mismatch ? { ok: false, problem: result.describe() } : { ok: true, value: result };
}

const PLAIN_KEY = /^[\p{L}_][\p{L}\p{N}_-]{0,59}$/u;

class Mismatch {
  constructor(
    readonly problem: string,
    readonly path: readonly (string | number)[] = [],
    /** Set when the value is of another kind altogether, so that a union can list what it takes. */
    readonly expected?: string,
  ) {}

  under(key: string | number): Mismatch {
    return new Mismatch(this.problem, [key, ...this.path]);
  }

  describe(): string {
    const steps = this.path.map((key) =>
      typeof key === "string" && PLAIN_KEY.test(key) ? `.${key}` : `[${show(key)}]`,
    );
    if (steps.length > 12) steps.splice(6, steps.length - 12, "…");
    return steps.length === 0 ? this.problem : `${steps.join("").replace(/^\./, "")}: ${this.problem}`;
  }
}

type Checked = Json | Mismatch;

interface Walk {
  readonly root: JsonSchema;
  /** Each union's verdict on each object. Without it, recursive unions take exponential time. */
  seen: Map<readonly JsonSchema[], Map<unknown, Checked>> | undefined;
}

const ANY: JsonSchema = {};

function check(schema: JsonSchema, input: unknown, walk: Walk, depth: number): Checked {
  if (depth > MAX_VALUE_DEPTH)
    return new Mismatch(`is nested more than ${MAX_VALUE_DEPTH} levels deep, or holds itself`);
  let value = input;
  if (schema.$ref !== undefined) value = check(resolve(schema.$ref, walk.root), value, walk, depth);
  if (schema.anyOf && !(value instanceof Mismatch)) value = checkUnion(schema.anyOf, value, walk, depth);
  if (value instanceof Mismatch) return value;

  if (schema.type !== undefined && !hasType(schema.type, value))
    return wrongKind([schema.type].flat().join(" or "), value);
  if (schema.enum && !isAmong(schema.enum, value)) {
    return wrongKind(schema.enum.map((member) => JSON.stringify(member)).join(" or "), value);
  }
  if (typeof value === "string") return checkString(schema, value);
  if (typeof value === "number") return checkNumber(schema, value);
  if (typeof value === "boolean" || value === null) return value;
  if (Array.isArray(value)) return checkArray(schema, value, walk, depth);
  return isPlain(value) ? checkObject(schema, value, walk, depth) : wrongKind("a JSON value", value);
}

function resolve(ref: string, root: JsonSchema): JsonSchema {
  const target = ref === "#" ? root : getOwn(root.$defs, refName(ref));
  if (!target) throw new AdkError("config", `the schema refers to ${ref}, which its $defs do not hold`);
  return target;
}

function checkUnion(members: readonly JsonSchema[], value: unknown, walk: Walk, depth: number): Checked {
  if (typeof value !== "object" || value === null) return firstMatch(members, value, walk, depth);
  walk.seen ??= new Map();
  const verdicts = walk.seen.get(members) ?? new Map<unknown, Checked>();
  walk.seen.set(members, verdicts);
  const verdict = verdicts.get(value) ?? firstMatch(members, value, walk, depth);
  verdicts.set(value, verdict);
  return verdict;
}

function firstMatch(members: readonly JsonSchema[], value: unknown, walk: Walk, depth: number): Checked {
  const kinds = new Set<string>();
  let nearest: Mismatch | undefined;
  for (const member of members) {
    const result = check(member, value, walk, depth);
    if (!(result instanceof Mismatch)) return result;
    if (result.expected !== undefined) kinds.add(result.expected);
    else if (!nearest || result.path.length > nearest.path.length) nearest = result;
  }
  return nearest ?? wrongKind([...kinds].join(" or "), value);
}

function hasType(type: JsonType | readonly JsonType[], value: unknown): boolean {
  if (typeof type !== "string") return type.some((one) => hasType(one, value));
  switch (type) {
    case "integer":
      return Number.isInteger(value);
    case "null":
      return value === null;
    case "array":
      return Array.isArray(value);
    case "object":
      return isPlain(value);
    default:
      return typeof value === type;
  }
}

function isAmong(members: readonly Json[], value: unknown): boolean {
  return members.some((member) => (typeof member === "object" ? jsonEquals(member, value) : member === value));
}

export function jsonEquals(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, index) => jsonEquals(item, right[index]));
  }
  if (!isRecord(left) || !isRecord(right)) return false;
  const keys = Object.keys(left);
  return keys.length === Object.keys(right).length && keys.every((key) => jsonEquals(left[key], getOwn(right, key)));
}

/** A Map, a Date or a Promise would turn into something else as JSON, so none of them counts. */
function isPlain(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && Object.prototype.toString.call(value) === "[object Object]";
}

function checkString(schema: JsonSchema, value: string): Checked {
  if (schema.minLength !== undefined || schema.maxLength !== undefined) {
    let characters = 0;
    for (const _ of value) characters++;
    const mismatch = checkCount(characters, schema.minLength, schema.maxLength, "character");
    if (mismatch) return mismatch;
  }
  if (schema.pattern !== undefined && !compiled(schema.pattern).test(value)) {
    return new Mismatch(`${show(value)} does not match the pattern ${schema.pattern}`);
  }
  if (schema.format === "date" && !isDate(value))
    return new Mismatch(`expected a date such as 2024-01-31, got ${show(value)}`);
  if (schema.format === "date-time" && !isDateTime(value)) {
    return new Mismatch(`expected a date and time such as 2024-01-31T09:30:00Z, got ${show(value)}`);
  }
  return value;
}

const patterns = new Map<string, RegExp>();

function compiled(pattern: string): RegExp {
  const expression = patterns.get(pattern) ?? new RegExp(pattern, "u");
  patterns.set(pattern, expression);
  return expression;
}

function checkNumber(schema: JsonSchema, value: number): Checked {
  if (!Number.isFinite(value)) return new Mismatch(`expected a finite number, got ${value}`);
  if (schema.type === "integer" && !Number.isSafeInteger(value))
    return new Mismatch(`${value} is too large to be exact`);
  if (schema.minimum !== undefined && value < schema.minimum)
    return new Mismatch(`must be at least ${schema.minimum}, got ${value}`);
  if (schema.maximum !== undefined && value > schema.maximum)
    return new Mismatch(`must be at most ${schema.maximum}, got ${value}`);
  return value;
}

function checkArray(schema: JsonSchema, value: unknown[], walk: Walk, depth: number): Checked {
  const mismatch = checkCount(value.length, schema.minItems, schema.maxItems, "item");
  if (mismatch) return mismatch;
  if (isCopied(schema) && !schema.items) return value as Json[];
  const copy: Json[] = [];
  for (let index = 0; index < value.length; index++) {
    const item = check(schema.items ?? ANY, value[index], walk, depth + 1);
    if (item instanceof Mismatch) return item.under(index);
    copy.push(item);
  }
  return copy;
}

function checkObject(schema: JsonSchema, value: Record<string, unknown>, walk: Walk, depth: number): Checked {
  const { properties, additionalProperties = true } = schema;
  const constrains = properties !== undefined || additionalProperties !== true;
  const copy = isCopied(schema) && !constrains ? (value as JsonObject) : checkFields(schema, value, walk, depth);
  if (copy instanceof Mismatch) return copy;
  const missing = schema.required?.find((key) => !Object.hasOwn(copy, key));
  if (missing !== undefined) return new Mismatch(`missing ${JSON.stringify(missing)}`);
  if (schema.minProperties === undefined && schema.maxProperties === undefined) return copy;
  return checkCount(Object.keys(copy).length, schema.minProperties, schema.maxProperties, "key") ?? copy;
}

function checkFields(
  schema: JsonSchema,
  value: Record<string, unknown>,
  walk: Walk,
  depth: number,
): JsonObject | Mismatch {
  const { properties = {}, additionalProperties = true } = schema;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    if (value[key] === undefined) continue;
    const field = getOwn(properties, key) ?? additionalProperties;
    if (field === false) {
      const known = Object.keys(properties).join(", ") || "none";
      return new Mismatch(`unknown name ${show(key)} (the names are: ${known})`);
    }
    const item = check(field === true ? ANY : field, value[key], walk, depth + 1);
    if (item instanceof Mismatch) return item.under(key);
    setOwn(copy, key, item);
  }
  for (const key in properties) {
    const field = properties[key];
    if (field?.default === undefined || Object.hasOwn(copy, key)) continue;
    const item = check(field, field.default, walk, depth + 1);
    if (item instanceof Mismatch) return item.under(key);
    setOwn(copy, key, item);
  }
  return copy;
}

/** A reference or a union has already walked and copied the value. */
function isCopied(schema: JsonSchema): boolean {
  return schema.$ref !== undefined || schema.anyOf !== undefined;
}

function checkCount(
  count: number,
  least: number | undefined,
  most: number | undefined,
  unit: string,
): Mismatch | undefined {
  const bound = (word: string, limit: number): Mismatch =>
    new Mismatch(`must have at ${word} ${limit} ${unit}${limit === 1 ? "" : "s"}, got ${count}`);
  if (least !== undefined && count < least) return bound("least", least);
  return most !== undefined && count > most ? bound("most", most) : undefined;
}

function wrongKind(expected: string, value: unknown): Mismatch {
  return new Mismatch(`expected ${expected}, got ${show(value)}`, [], expected);
}

function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  if (Array.isArray(value)) return "an array";
  if (isPlain(value)) return "an object";
  if (typeof value === "object" && value !== null)
    return `an instance of ${Object.prototype.toString.call(value).slice(8, -1)}`;
  return typeof value === "function" || typeof value === "bigint" ? `a ${typeof value}` : String(value);
}

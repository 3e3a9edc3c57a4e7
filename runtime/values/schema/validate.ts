import { AdkError } from "../../core/error.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import { getOwn, isPlain, isRecord, setOwn } from "../json.js";
import { fieldIndex, hasBranches, isSimple } from "./field-index.js";
import { checkCount, Mismatch, show, wrongKind } from "./mismatch.js";
import { targetOf } from "./refs.js";
import { ambiguity, exclusion, nearestMismatch } from "./union-problems.js";
import { checkKind, checkNumber, checkString, checkUnique } from "./value-rules.js";

/** Deeper values are refused, which also stops at a cycle. */
export const MAX_VALUE_DEPTH = 200;

export type Validated = { readonly ok: true; readonly value: Json } | { readonly ok: false; readonly problem: string };

/**
 * Checks a value against a schema and returns a JSON copy of it, with defaults filled in.
 * The schema is read as it is, so nothing is compiled before the first call.
 */
export function validate(schema: JsonSchema, value: unknown): Validated {
  const result = check(schema, value, newWalk(schema, true), 0);
  return result instanceof Mismatch ? { ok: false, problem: result.describe() } : { ok: true, value: result };
}

type Checked = Json | Mismatch;

/** `result` is missing while the check is under way. */
interface Verdict {
  readonly depth: number;
  result: Checked | undefined;
}

interface Walk {
  readonly root: JsonSchema;
  readonly fillsDefaults: boolean;
  /** Each combination's verdict on each value. Without it, recursive ones take exponential time. */
  seen: Map<JsonSchema, Map<unknown, Verdict>> | undefined;
  /** The same walk without defaults, which must not decide a `oneOf` or a `not`. */
  bare: Walk | undefined;
}

const ANY: JsonSchema = {};

/** So few combinations, one inside another, cost less to check again than to remember. */
const CHEAP_HOPS = 3;

function newWalk(root: JsonSchema, fillsDefaults: boolean): Walk {
  return { root, fillsDefaults, seen: undefined, bare: undefined };
}

function bare(walk: Walk): Walk {
  walk.bare ??= walk.fillsDefaults ? newWalk(walk.root, false) : walk;
  return walk.bare;
}

/** `depth` counts the levels of the value above this one, and `hops` the combinations entered at this level. */
function check(schema: JsonSchema | boolean, value: unknown, walk: Walk, depth: number, hops = 0): Checked {
  if (depth > MAX_VALUE_DEPTH) return tooDeep();
  if (typeof schema === "boolean") return schema ? check(ANY, value, walk, depth) : new Mismatch("is not allowed");
  if (schema === ANY && (typeof value === "string" || Number.isFinite(value))) return value as Json;
  if (schema === ANY || isSimple(schema)) return checkOwn(schema, value, undefined, walk, depth);
  const forks = typeof value === "object" && value !== null && (hasBranches(schema) || looksInside(schema));
  if (!forks && hops < CHEAP_HOPS) return checkCombined(schema, value, walk, depth, hops + 1);

  walk.seen ??= new Map();
  const verdicts = walk.seen.get(schema) ?? new Map<unknown, Verdict>();
  const known = verdicts.get(value);
  if (known?.result !== undefined) return known.result;
  // A schema that comes back to itself, as a subtype does that extends the union it is in, has nothing to add.
  if (known) return known.depth === depth ? check(ANY, value, walk, depth) : tooDeep();
  const verdict: Verdict = { depth, result: undefined };
  walk.seen.set(schema, verdicts.set(value, verdict));
  verdict.result = checkCombined(schema, value, walk, depth, hops + 1);
  return verdict.result;
}

function tooDeep(): Mismatch {
  return new Mismatch(`is nested more than ${MAX_VALUE_DEPTH} levels deep, or holds itself`);
}

function looksInside({ items, properties, additionalProperties = true }: JsonSchema): boolean {
  return items !== undefined || properties !== undefined || additionalProperties !== true;
}

/** Each part judges the value as it was given, so that none refuses a default that another filled in. */
function checkCombined(schema: JsonSchema, value: unknown, walk: Walk, depth: number, hops: number): Checked {
  const { $ref, allOf, anyOf, oneOf, not } = schema;
  let copy = $ref === undefined ? undefined : check(resolve($ref, walk.root), value, walk, depth, hops);
  if (allOf) for (const member of allOf) copy = joined(copy, check(member, value, walk, depth, hops));
  if (anyOf) copy = joined(copy, firstMatch(anyOf, value, walk, depth, hops));
  if (oneOf) copy = joined(copy, onlyMatch(oneOf, value, walk, depth, hops));
  if (copy instanceof Mismatch) return copy;
  const result = checkOwn(schema, value, copy, walk, depth);
  if (not === undefined || result instanceof Mismatch) return result;
  return check(not, value, bare(walk), depth, hops) instanceof Mismatch ? result : exclusion(not, value);
}

function resolve(ref: string, root: JsonSchema): JsonSchema {
  const target = targetOf(ref, root);
  if (target === undefined) throw new AdkError("config", `the schema refers to ${ref}, which its $defs do not hold`);
  return target;
}

/** The first mismatch, or else one copy with the defaults of both. Where both have one, the first wins. */
function joined(first: Checked | undefined, second: Checked): Checked {
  if (first === undefined || first === second) return second;
  if (first instanceof Mismatch) return first;
  return second instanceof Mismatch ? second : merged(first, second);
}

function merged(first: Json, second: Json | undefined): Json {
  if (first === second) return first;
  if (Array.isArray(first) && Array.isArray(second)) return first.map((item, index) => merged(item, second[index]));
  if (!isRecord(first) || !isRecord(second)) return first;
  const copy: JsonObject = { ...first };
  for (const [key, item] of Object.entries(second)) {
    const own = getOwn(first, key);
    setOwn(copy, key, own === undefined ? item : merged(own, item));
  }
  return copy;
}

function firstMatch(members: readonly JsonSchema[], value: unknown, walk: Walk, depth: number, hops: number): Checked {
  const mismatches: Mismatch[] = [];
  for (const member of members) {
    const result = check(member, value, walk, depth, hops);
    if (!(result instanceof Mismatch)) return result;
    mismatches.push(result);
  }
  return nearestMismatch(members, mismatches, value, walk.root);
}

function onlyMatch(members: readonly JsonSchema[], value: unknown, walk: Walk, depth: number, hops: number): Checked {
  const results = members.map((member) => check(member, value, walk, depth, hops));
  const matches = members.filter((_, index) => !(results[index] instanceof Mismatch));
  if (matches.length === 0) return nearestMismatch(members, results as Mismatch[], value, walk.root);
  const [only, ...others] =
    matches.length === 1
      ? matches
      : matches.filter((member) => !(check(member, value, bare(walk), depth, hops) instanceof Mismatch));
  if (only === undefined || others.length > 0) return ambiguity(members, matches, value);
  return results[members.indexOf(only)] as Json;
}

/** Applies the keywords that combine nothing. `copy` is the value as the others left it, if there were any. */
function checkOwn(schema: JsonSchema, value: unknown, copy: Json | undefined, walk: Walk, depth: number): Checked {
  const mismatch = checkKind(schema, value);
  if (mismatch) return mismatch;
  if (typeof value === "string") return checkString(schema, value);
  if (typeof value === "number") return checkNumber(schema, value);
  if (typeof value === "boolean" || value === null) return value;
  if (Array.isArray(value)) return checkArray(schema, value, copy, walk, depth);
  return isPlain(value) ? checkObject(schema, value, copy, walk, depth) : wrongKind("a JSON value", value);
}

function checkArray(schema: JsonSchema, value: unknown[], copy: Json | undefined, walk: Walk, depth: number): Checked {
  const mismatch = checkCount(value.length, schema.minItems, schema.maxItems, "item");
  if (mismatch) return mismatch;
  const list = copy && !looksInside(schema) ? copy : checkItems(schema, value, walk, depth);
  if (list instanceof Mismatch) return list;
  const whole = (copy ? merged(list, copy) : list) as Json[];
  return (schema.uniqueItems && checkUnique(whole)) || whole;
}

function checkItems({ items = ANY }: JsonSchema, value: unknown[], walk: Walk, depth: number): Json[] | Mismatch {
  const copy: Json[] = [];
  // What `check` would ask of the schema for each item is asked once.
  const isDirect = depth < MAX_VALUE_DEPTH && items !== ANY && isSimple(items);
  for (let index = 0; index < value.length; index++) {
    const item = isDirect
      ? checkOwn(items, value[index], undefined, walk, depth + 1)
      : check(items, value[index], walk, depth + 1);
    if (item instanceof Mismatch) return item.under(index);
    copy.push(item);
  }
  return copy;
}

function checkObject(
  schema: JsonSchema,
  value: Record<string, unknown>,
  copy: Json | undefined,
  walk: Walk,
  depth: number,
): Checked {
  const fields = copy && !looksInside(schema) ? copy : checkFields(schema, value, walk, depth);
  if (fields instanceof Mismatch) return fields;
  const whole = (copy ? merged(fields, copy) : fields) as JsonObject;
  const { required } = schema;
  if (required)
    for (const key of required) if (!Object.hasOwn(whole, key)) return new Mismatch(`missing ${JSON.stringify(key)}`);
  if (schema.minProperties === undefined && schema.maxProperties === undefined) return whole;
  return checkCount(Object.keys(whole).length, schema.minProperties, schema.maxProperties, "key") ?? whole;
}

function checkFields(
  schema: JsonSchema,
  value: Record<string, unknown>,
  walk: Walk,
  depth: number,
): JsonObject | Mismatch {
  const { properties, additionalProperties = true } = schema;
  const { byKey, withDefaults } = fieldIndex(properties);
  const others = additionalProperties === true ? ANY : additionalProperties;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    const given = value[key];
    if (given === undefined) continue;
    const field = byKey.get(key);
    if (!field && !others)
      return new Mismatch(`unknown name ${show(key)} (the names are: ${[...byKey.keys()].join(", ") || "none"})`);
    const item =
      field?.isSimple && depth < MAX_VALUE_DEPTH
        ? checkOwn(field.schema, given, undefined, walk, depth + 1)
        : check(field?.schema ?? others, given, walk, depth + 1);
    if (item instanceof Mismatch) return item.under(key);
    setOwn(copy, key, item);
  }
  if (!walk.fillsDefaults) return copy;
  for (const [key, field] of withDefaults) {
    if (Object.hasOwn(copy, key)) continue;
    const item = check(field, field.default, walk, depth + 1);
    if (item instanceof Mismatch) return item.under(key);
    setOwn(copy, key, item);
  }
  return copy;
}

import type { Json, JsonObject } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import { getOwn, isRecord } from "../../values/json.js";
import { repair } from "../../values/schema/repair.js";
import { validate } from "../../values/schema/validate.js";

/** JSON in which an integer past 2⁵³ is a `bigint`. */
export type ExactJson = string | number | bigint | boolean | null | ExactJson[] | ExactObject;
export type ExactObject = { [key: string]: ExactJson };

/** `args` has each long integer as its digits, and `exact` has it as a `bigint`. */
export type CheckedArguments =
  | { readonly ok: true; readonly args: JsonObject; readonly exact: ExactObject }
  | { readonly ok: false; readonly problem: string };

/**
 * Validates a call's arguments. A reply gives an integer past 2⁵³ as a string of its digits, so such a string counts as
 * a number wherever the schema takes a number and no text. The validator sees a number near 2⁵³ in its place.
 */
export function checkArguments(schema: JsonSchema, args: JsonObject): CheckedArguments {
  const text = JSON.stringify(args);
  const digitsOf = new Map<unknown, string>();
  let next = Number.MAX_SAFE_INTEGER;
  const standInFor = (digits: string): number => {
    const [known] = [...digitsOf].find(([, other]) => other === digits) ?? [];
    if (known !== undefined) return Number(known);
    while (text.includes(String(next))) next--;
    const standIn = Math.sign(Number(digits)) * next--;
    digitsOf.set(standIn, digits);
    return standIn;
  };
  // A repair turns "1" into 1 at just those places.
  const probe =
    /"-?\d{16}/.test(text) && repair(schema, mapLeaves(args, (leaf) => (isLong(leaf) ? "1" : leaf)) as Json);
  const standing = probe
    ? mapLeaves(args, (leaf, twin) => (isLong(leaf) && twin === 1 ? standInFor(leaf) : leaf), probe)
    : args;
  const checked = validate(schema, standing);
  if (!checked.ok)
    return {
      ok: false,
      problem: checked.problem.replace(/-?\d{16}/g, (found) => digitsOf.get(Number(found)) ?? found),
    };
  const restored = (as: (digits: string) => ExactJson): ExactJson =>
    mapLeaves(checked.value, (leaf) => {
      const digits = digitsOf.get(leaf);
      return digits === undefined ? leaf : as(digits);
    });
  return { ok: true, args: restored(String) as JsonObject, exact: restored(BigInt) as ExactObject };
}

function isLong(value: Json): value is string {
  return typeof value === "string" && /^-?[1-9]\d{15,}$/.test(value) && !Number.isSafeInteger(Number(value));
}

/** `change` also gets what `twin` has at the same place. */
function mapLeaves(value: Json, change: (leaf: Json, twin: unknown) => ExactJson, twin?: unknown): ExactJson {
  const inner = (item: Json, key: string | number): ExactJson =>
    mapLeaves(item, change, getOwn(Object(twin), `${key}`));
  if (Array.isArray(value)) return value.map(inner);
  if (!isRecord(value)) return change(value, twin);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]));
}

export function exactJsonText(value: ExactJson): string {
  if (Array.isArray(value)) return `[${value.map(exactJsonText).join(",")}]`;
  if (!isRecord(value)) return typeof value === "bigint" ? String(value) : JSON.stringify(value);
  const fields = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${exactJsonText(item)}`);
  return `{${fields.join(",")}}`;
}

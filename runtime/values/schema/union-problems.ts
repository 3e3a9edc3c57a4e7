import type { Json } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import { getOwn, isPlain, jsonEquals } from "../json.js";
import { Mismatch, show, wrongKind } from "./mismatch.js";
import { layersOf, refName } from "./refs.js";

/** A member of a union that takes values of the given kind, and how near it comes to the given one. */
interface Candidate {
  readonly mismatch: Mismatch;
  /** A field that has one possible value in this member, and was given another. */
  readonly wrongTag: { readonly key: string; readonly wanted: Json } | undefined;
  readonly knownKeys: number;
}

/**
 * The problem of the member that the value was most likely meant for: one whose tag it has, then the one that names most
 * of its keys, then the one that it fits furthest down. `mismatches` has one entry for each member.
 */
export function nearestMismatch(
  members: readonly JsonSchema[],
  mismatches: readonly Mismatch[],
  value: unknown,
  root: JsonSchema,
): Mismatch {
  const candidates = mismatches.flatMap((mismatch, index) =>
    mismatch.expected === undefined ? [candidateOf(members[index] ?? {}, mismatch, value, root)] : [],
  );
  const [nearest] = candidates.sort(
    (a, b) =>
      Number(Boolean(a.wrongTag)) - Number(Boolean(b.wrongTag)) ||
      b.knownKeys - a.knownKeys ||
      b.mismatch.path.length - a.mismatch.path.length,
  );
  if (!nearest) return wrongKind(either(mismatches.map(({ expected }) => expected)), value);
  if (!nearest.wrongTag || !isPlain(value)) return nearest.mismatch;
  const { key } = nearest.wrongTag;
  const tags = candidates.flatMap(({ wrongTag }) => (wrongTag?.key === key ? [JSON.stringify(wrongTag.wanted)] : []));
  return wrongKind(either(tags), value[key]).under(key);
}

function candidateOf(member: JsonSchema, mismatch: Mismatch, value: unknown, root: JsonSchema): Candidate {
  const known = new Set<string>();
  let wrongTag: Candidate["wrongTag"];
  if (isPlain(value)) {
    for (const { properties = {} } of layersOf(member, root)) {
      for (const [key, field] of Object.entries(properties)) {
        if (getOwn(value, key) === undefined) continue;
        known.add(key);
        const wanted = onlyValueOf(field, root);
        if (wanted !== undefined && !jsonEquals(wanted, value[key])) wrongTag ??= { key, wanted };
      }
    }
  }
  return { mismatch, wrongTag, knownKeys: known.size };
}

function onlyValueOf(schema: JsonSchema, root: JsonSchema): Json | undefined {
  return layersOf(schema, root)
    .map((layer) => (layer.enum?.length === 1 ? layer.enum[0] : layer.const))
    .find((only) => only !== undefined);
}

function either(choices: readonly (string | undefined)[]): string {
  return [...new Set(choices)].join(" or ");
}

/** The problem of a value that fits several members of a `oneOf`. */
export function ambiguity(members: readonly JsonSchema[], matches: readonly JsonSchema[], value: unknown): Mismatch {
  const names = matches.map((match) => {
    const { title, $ref, required } = match;
    const name = title ?? ($ref && refName($ref));
    return name || (required?.length ? `the one with ${required.join(", ")}` : `choice ${members.indexOf(match) + 1}`);
  });
  return new Mismatch(`must fit exactly one choice, but ${show(value)} fits ${names.join(" and ")}`);
}

/** The problem of a value that fits the schema of a `not`. */
export function exclusion(excluded: JsonSchema, value: unknown): Mismatch {
  const keywords = Object.keys(excluded).join();
  if (keywords === "") return new Mismatch("is not allowed");
  if (keywords === "const" || keywords === "enum") return new Mismatch(`must not be ${show(value)}`);
  if (keywords === "required")
    return new Mismatch(`must not have ${excluded.required?.map(show).join(" along with ")}`);
  const rule = JSON.stringify(excluded);
  return new Mismatch(`must not fit ${rule.length > 200 ? `${rule.slice(0, 200)}…` : rule}, got ${show(value)}`);
}

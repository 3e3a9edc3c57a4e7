import type { Type } from "../ir.js";
import { alternativesOf, defaultOf, type Types } from "../ir-queries.js";
import { BROKEN } from "../lower/types.js";
import { ANY } from "./described.js";
import { isDescribed, possibleTypes } from "./paths.js";

/** Whether every value of `from` has the structure of `to`. Bounds are left to the check at run time. */
export function fits(from: Type, to: Type, types: Types, assumed = new Map<Type, Set<Type>>()): boolean {
  const targets = assumed.get(from) ?? new Set<Type>();
  if (from === to || targets.has(to)) return true;
  assumed.set(from, targets.add(to));
  const within = (inner: Type, outer: Type): boolean => fits(inner, outer, types, assumed);
  const allowed = alternativesOf(to, types);
  const result = alternativesOf(from, types).every((one) =>
    isDescribed(one) || allowed.some(isDescribed)
      ? mayFit(one, to, types, within)
      : allowed.some((other) => one === other || fitsOne(one, other, types, within)),
  );
  if (!result) targets.delete(to);
  return result;
}

function fitsOne(from: Type, to: Type, types: Types, within: (from: Type, to: Type) => boolean): boolean {
  if (to.kind === "json" || from === BROKEN || from === ANY) return true;
  if (from.kind === "list") return to.kind === "list" && within(from.item, to.item);
  if (from.kind === "map") return to.kind === "map" && within(from.value, to.value);
  if (from.kind === "enum") {
    return from.values.every((value) =>
      to.kind === "enum" ? to.values.includes(value) : typeof value === (to.kind === "integer" ? "number" : to.kind),
    );
  }
  if (from.kind === "object") {
    if (to.kind === "map") return from.fields.every((field) => within(field.type, to.value));
    if (to.kind !== "object") return false;
    const given = new Map(from.fields.map((field) => [field.name, field]));
    const allMet = to.fields.every((wanted) => {
      const field = given.get(wanted.name);
      const mayLack = wanted.optional || defaultOf(wanted, types) !== undefined;
      given.delete(wanted.name);
      return field ? (mayLack || !field.optional) && within(field.type, wanted.type) : mayLack;
    });
    return allMet && given.size === 0;
  }
  return (
    from.kind === to.kind ||
    (from.kind === "integer" && to.kind === "number") ||
    (to.kind === "string" && (from.kind === "date" || from.kind === "datetime"))
  );
}

/** Documents are often looser than their APIs, so a described type is wrong only where no value could fit. */
function mayFit(from: Type, to: Type, types: Types, within: (from: Type, to: Type) => boolean): boolean {
  const allowed = possibleTypes(to, types);
  const given = possibleTypes(from, types);
  const values = given.length > 1 ? given.filter(({ kind }) => kind !== "null") : given;
  return values.some((one) =>
    allowed.some((other) => {
      if (one.kind === "json" || other.kind === "json") return true;
      if (one.kind === "list" && other.kind === "list") return within(one.item, other.item);
      if (one.kind !== "object" || other.kind !== "object")
        return sortsOf(one).some((sort) => sortsOf(other).includes(sort));
      return one.fields.every(({ name, type }) =>
        other.fields.every((field) => field.name !== name || within(type, field.type)),
      );
    }),
  );
}

/** The sorts of JSON value that a type holds. */
function sortsOf(type: Type): string[] {
  if (type.kind === "enum") return type.values.map((value) => typeof value);
  const sorts: Partial<Record<Type["kind"], string>> = {
    date: "string",
    datetime: "string",
    integer: "number",
    map: "object",
  };
  return [sorts[type.kind] ?? type.kind];
}

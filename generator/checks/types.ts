import { validate } from "../../runtime/values/schema/validate.js";
import { quote } from "../diagnostics/suggest.js";
import type { Shape, Spec, Type } from "../ir.js";
import { alternativesOf, defaultOf, type Types } from "../ir-queries.js";
import { JsonSchemas } from "../json-schemas.js";
import type { Source } from "../source/source.js";

const TEXT: readonly Type["kind"][] = ["string", "date", "datetime"];
const NUMBERS: readonly Type["kind"][] = ["integer", "number"];

/**
 * Each row holds a bound's name in the IR, its key in the spec, the types that it applies to, and those types in words.
 */
const BOUNDS = [
  ["minimum", "minimum", NUMBERS, "a number"],
  ["maximum", "maximum", NUMBERS, "a number"],
  ["minLength", "min_length", [...TEXT, "list", "map"], "a string, a list or a map"],
  ["maxLength", "max_length", [...TEXT, "list", "map"], "a string, a list or a map"],
  ["pattern", "pattern", TEXT, "a string"],
] as const;

/** Returns false when values cannot be checked against these types. */
export function checkTypes(spec: Spec, source: Source): boolean {
  const sound = checkFinite(spec.types, source);
  const schemas = new JsonSchemas(spec.types);
  for (const shape of shapesOf(spec)) {
    const bounded = checkBounds(shape, spec.types, source);
    // A field can narrow the bounds of a type whose default it inherits.
    const defaultValue =
      "name" in shape && BOUNDS.some(([bound]) => shape[bound] !== undefined)
        ? defaultOf(shape, spec.types)
        : shape.default;
    if (!sound || !bounded || defaultValue === undefined || source.isDamaged(shape.at)) continue;
    const checked = validate(schemas.standalone(shape), defaultValue);
    if (!checked.ok)
      source.report(
        "invalid-default",
        [...shape.at, "default"],
        `the default does not fit its type: ${checked.problem}`,
      );
  }
  return sound;
}

function shapesOf(spec: Spec): Shape[] {
  const shapes: Shape[] = [
    ...spec.types.values(),
    ...spec.state.values(),
    ...[...spec.functions.values()].flatMap(({ params, returns }) => [...params, returns ?? []].flat()),
    ...[...spec.agents.values()].flatMap((agent) => (agent.kind === "model" && agent.output) || []),
  ];
  for (const { type } of shapes) if (type.kind === "object") for (const field of type.fields) shapes.push(field);
  return shapes;
}

function checkBounds(shape: Shape, types: Types, source: Source): boolean {
  const used = BOUNDS.filter(([bound]) => shape[bound] !== undefined);
  if (used.length === 0) return true;
  const kinds = alternativesOf(shape.type, types).map(({ kind }) => kind);
  for (const [, key, appliesTo, what] of used) {
    if (kinds.some((kind) => kind === "json" || appliesTo.some((other) => other === kind))) continue;
    source.report("misplaced-key", { keyOf: [...shape.at, key] }, `${key} applies to ${what}, which this type is not`);
  }
  const { minimum = -Infinity, maximum = Infinity, minLength = 0, maxLength = Infinity } = shape;
  const wholeOnly = kinds.includes("integer") && !kinds.includes("number");
  const noNumber = wholeOnly ? Math.ceil(minimum) > Math.floor(maximum) : minimum > maximum;
  if (noNumber)
    source.report(
      "empty-type",
      [...shape.at, "maximum"],
      `no ${wholeOnly ? "whole number" : "number"} lies between ${minimum} and ${maximum}`,
    );
  if (minLength > maxLength)
    source.report("empty-type", [...shape.at, "max_length"], `no length lies between ${minLength} and ${maxLength}`);
  return !noNumber && minLength <= maxLength;
}

/** Reports each type that has no finite value or is defined as itself. Returns false if any is defined as itself. */
function checkFinite(types: Types, source: Source): boolean {
  const endless = unresolved(types, (shape, isInhabited) =>
    hasFiniteValue(shape.type, shape.minLength ?? 0, isInhabited),
  );
  const circular = unresolved(types, ({ type }, isDefined) =>
    (type.kind === "union" ? type.members : [type]).every(
      (member) => member.kind !== "named" || isDefined(member.name),
    ),
  );
  for (const name of new Set([...circular, ...endless])) {
    const why = circular.has(name)
      ? "is defined as itself; recursion must go through a field, a list or a map"
      : "has no finite value; make a recursive field optional, a list, or T | null";
    source.report("empty-type", { keyOf: ["types", name] }, `the type ${quote(name)} ${why}`);
  }
  return circular.size === 0;
}

/**
 * Returns the types for which `holds` never becomes true. A type is tried again only after `holds` has become true for
 * one that it asked about.
 */
function unresolved(types: Types, holds: (shape: Shape, isSettled: (name: string) => boolean) => boolean): Set<string> {
  const open = new Set(types.keys());
  const waiting = new Map<string, Set<string>>();
  const queue = [...open];
  for (const name of queue) {
    const shape = types.get(name);
    const isSettled = (other: string): boolean => {
      if (open.has(other)) waiting.set(other, (waiting.get(other) ?? new Set<string>()).add(name));
      return !open.has(other);
    };
    if (!shape || !open.has(name) || !holds(shape, isSettled)) continue;
    open.delete(name);
    for (const waiter of waiting.get(name) ?? []) queue.push(waiter);
  }
  return open;
}

function hasFiniteValue(type: Type, minLength: number, isInhabited: (name: string) => boolean): boolean {
  if (type.kind === "named") return isInhabited(type.name);
  if (type.kind === "union") return type.members.some((member) => hasFiniteValue(member, minLength, isInhabited));
  if (type.kind === "list" || type.kind === "map")
    return minLength === 0 || hasFiniteValue(type.kind === "list" ? type.item : type.value, 0, isInhabited);
  return (
    type.kind !== "object" ||
    type.fields.every((field) => field.optional || hasFiniteValue(field.type, field.minLength ?? 0, isInhabited))
  );
}

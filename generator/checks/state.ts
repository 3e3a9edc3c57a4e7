import { quote } from "../diagnostics/suggest.js";
import type { Spec, Type } from "../ir.js";
import { alternativesOf, defaultOf, type Types } from "../ir-queries.js";
import type { Lowering } from "../lower/lowering.js";
import { BROKEN } from "../lower/types.js";
import type { Source, Where } from "../source/source.js";

export function checkState(spec: Spec, { source, stateReads }: Lowering): void {
  // A `save_as` that was dropped as invalid may have been the one that declares a key.
  const keysAreKnown =
    !source.isDamaged(["agents"]) ||
    !source.keysAt(["agents"]).some((name) => source.isDamaged(["agents", name, "save_as"]));
  for (const { key, where } of keysAreKnown ? stateReads : [])
    referToStateKey(key, where, spec, source, `declare it under state, or write {{${key}}} for literal braces`);
  for (const [name, agent] of spec.agents) {
    const key = agent.kind === "model" && agent.saveAs !== undefined ? spec.state.get(agent.saveAs) : undefined;
    if (!key || agent.kind !== "model" || key.at[0] !== "state") continue;
    if (source.isDamaged(key.at) || source.isDamaged(["agents", name, "output"])) continue;
    if (!fits(agent.output?.type ?? { kind: "string" }, key.type, spec.types, new Map())) {
      const answer = agent.output ? "output" : "text";
      source.report(
        "save-type-mismatch",
        ["agents", name, "save_as"],
        `the ${answer} of ${quote(name)} does not fit the type of the state key ${quote(key.name)}; give the agent that type as its output`,
      );
    }
  }
}

export function referToStateKey(key: string, where: Where, spec: Spec, source: Source, advice: string): void {
  if (spec.state.has(key) || source.isDamaged(["state", key]) || source.isDamaged(["state", `${key}?`])) return;
  const scoped = ["user:", "app:", "temp:"].map((scope) => scope + key).find((other) => spec.state.has(other));
  const hint = scoped ? `; did you mean ${quote(scoped)}?` : source.suggest(key, () => spec.state.keys(), advice);
  source.report("unknown-state-key", where, `no state key ${quote(key)}${hint}`);
}

/** Whether every value of `from` has the structure of `to`. Bounds are left to the check at run time. */
function fits(from: Type, to: Type, types: Types, assumed: Map<Type, Set<Type>>): boolean {
  const targets = assumed.get(from) ?? new Set<Type>();
  if (from === to || targets.has(to)) return true;
  assumed.set(from, targets.add(to));
  const within = (inner: Type, outer: Type): boolean => fits(inner, outer, types, assumed);
  const allowed = alternativesOf(to, types);
  const result = alternativesOf(from, types).every((one) =>
    allowed.some((other) => one === other || fitsOne(one, other, types, within)),
  );
  if (!result) targets.delete(to);
  return result;
}

function fitsOne(from: Type, to: Type, types: Types, within: (from: Type, to: Type) => boolean): boolean {
  if (to.kind === "json" || from === BROKEN) return true;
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

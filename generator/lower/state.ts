import { isStateKey } from "../../runtime/values/path.js";
import { quote } from "../diagnostics/suggest.js";
import type { Shape, Spec, StateKey } from "../ir.js";
import { saveKeyOf } from "../ir-queries.js";
import type { Source, Where } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import { ItemTypes } from "../typing/items.js";
import { savedShapeOf } from "../typing/results.js";
import type { Lowering } from "./lowering.js";
import { lowerFields } from "./types.js";

/** The keys under `state`, here and in the imported specs. */
export function lowerDeclaredState(lowering: Lowering, written: Written.Fields | undefined): Map<string, StateKey> {
  const imported = lowering.imports.flatMap((spec) => [...spec.state]);
  const state = new Map(imported.filter(([, key]) => isDeclared(key)));
  for (const field of lowerFields(lowering, written, ["state"], "state")) {
    checkKey(lowering.source, field.name, { keyOf: field.at });
    const type = written?.[String(field.at.at(-1))];
    state.set(field.name, { ...field, client: typeof type === "object" && type.client === true });
  }
  return state;
}

export function isDeclared({ at }: StateKey): boolean {
  return at[0] === "state";
}

/** Adds the keys that only a `save_as` or a map's `as` names, with the types of what those give them. */
export function withInferredKeys(spec: Spec, source: Source): Map<string, StateKey> {
  const state = new Map(spec.state);
  const infer = (name: string, given: Shape, at: Shape["at"]): void => {
    if (spec.state.has(name)) return;
    checkKey(source, name, at);
    const earlier = state.get(name);
    // A key that is given different types is a union.
    const shape: Shape = earlier ? { type: { kind: "union", members: [earlier.type, given.type] }, at } : given;
    state.set(name, { ...shape, name, optional: true, client: false });
  };
  for (const [name, agent] of spec.agents) {
    const key = saveKeyOf(agent);
    if (key !== undefined) infer(key, savedShapeOf(name, spec), ["agents", name, "save_as"]);
  }
  const items = new ItemTypes({ ...spec, state: new Map(state) });
  for (const [name, agent] of spec.agents) {
    const at = ["agents", name, "map", "as"];
    if (agent.kind !== "map") continue;
    infer(agent.as, { type: items.of(name), at }, at);
    // A library declares the item that its agent reads, and no run has to bring that.
    const declared = spec.state.get(agent.as);
    if (declared) state.set(agent.as, { ...declared, optional: true });
  }
  return state;
}

function checkKey(source: Source, key: string, where: Where): void {
  if (isStateKey(key)) return;
  source.report(
    "invalid-name",
    where,
    `${quote(key)} cannot be a state key: use letters, digits and _, after an optional user:, app: or temp:`,
  );
}

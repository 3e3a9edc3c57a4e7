import { isShared } from "../../runtime/core/state.js";
import { quote } from "../diagnostics/suggest.js";
import type { Spec } from "../ir.js";
import { isLibrary, reachableFrom, saveKeyOf } from "../ir-queries.js";
import type { StateRead } from "../lower/lowering.js";
import { isDeclared } from "../lower/state.js";
import type { Source } from "../source/source.js";
import type { ItemTypes } from "../typing/items.js";

/** Reports what belongs to one item of a map, and is expected outside it. */
export function checkItems(spec: Spec, source: Source, items: ItemTypes, reads: readonly StateRead[]): void {
  const maps = [...spec.agents.values()].filter((agent) => agent.kind === "map");
  if (maps.length === 0 || isLibrary(spec)) return;
  const outside = reachableFrom(spec.root, spec, ({ kind }) => kind !== "item");
  const inside = new Set(maps.flatMap(({ agent }) => [...reachableFrom(agent, spec)]));
  const savers = new Map<string | undefined, string[]>();
  for (const [name, agent] of spec.agents) {
    const key = saveKeyOf(agent);
    savers.set(key, [...(key === undefined ? [] : (savers.get(key) ?? [])), name]);
    if (key === undefined || !isShared(key) || !inside.has(name)) continue;
    const message = `${quote(name)} runs for the items of a map, so what it saves is its item's own, and would never reach ${quote(key)}`;
    source.report("item-outside-map", ["agents", name, "save_as"], message);
  }

  const unbound = new Map<string, Set<string>>();
  for (const { agent, key, optional, where } of reads) {
    const declared = spec.state.get(key);
    if (!declared || isDeclared(declared) || optional) continue;
    const saving = savers.get(key);
    if (!saving) unbound.set(key, unbound.get(key) ?? items.reachedWithout(spec.root, key));
    if (unbound.get(key)?.has(agent)) {
      source.report(
        "item-outside-map",
        where,
        `${quote(key)} is the item of a map, but ${quote(agent)} can run outside that map`,
      );
    } else if (outside.has(agent) && saving?.every((name) => inside.has(name) && !outside.has(name))) {
      const message = `${quote(key)} is saved only beneath a map, so it is each item's own; give the map a save_as, and read that`;
      source.report("item-outside-map", where, message);
    }
  }
}

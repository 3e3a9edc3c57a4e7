import { parsePath } from "../../runtime/values/path.js";
import type { Spec, Type } from "../ir.js";
import { reachableFrom } from "../ir-queries.js";
import { ANY } from "./described.js";
import { narrowingOf } from "./narrowing.js";
import { follow, possibleTypes, unionType } from "./paths.js";

/** The types of the maps' items, and which agents can read them. */
export class ItemTypes {
  readonly #spec: Spec;
  /** By an agent and a key: the maps whose item that agent may find under that key. */
  readonly #binders = new Map<string, string[]>();
  readonly #items = new Map<string, Type>();

  constructor(spec: Spec) {
    this.#spec = spec;
    for (const [name, map] of spec.agents) {
      if (map.kind !== "map") continue;
      for (const agent of this.reachedWithout(map.agent, map.as))
        this.#binders.set(placeOf(agent, map.as), [...this.bindersOf(agent, map.as), name]);
    }
  }

  bindersOf(agent: string, key: string): readonly string[] {
    return this.#binders.get(placeOf(agent, key)) ?? [];
  }

  /** The agents that `start` leads to with no map on the way that gives `key` an item. */
  reachedWithout(start: string, key: string): Set<string> {
    const isBinding = (from: string): boolean => {
      const agent = this.#spec.agents.get(from);
      return agent?.kind === "map" && agent.as === key;
    };
    return reachableFrom(start, this.#spec, ({ from }) => !isBinding(from));
  }

  /** The type of one item of a map, or any JSON where its `over` is wrong. */
  of(name: string): Type {
    const known = this.#items.get(name);
    if (known) return known;
    // Maps may form a cycle, which is reported later.
    this.#items.set(name, ANY);
    const map = this.#spec.agents.get(name);
    const path = map?.kind === "map" ? parsePath(map.over) : undefined;
    const items = (path ? this.typesAt(name, path.key) : []).flatMap((start) => {
      const reached = follow(
        start,
        path?.fields ?? [],
        this.#spec.types,
        narrowingOf(name, path?.key ?? "", this.#spec),
      );
      const lists = "type" in reached ? possibleTypes(reached.type, this.#spec.types) : [];
      return lists.flatMap((list) => (list.kind === "list" ? [list.item] : []));
    });
    const item = unionType(items);
    this.#items.set(name, item);
    return item;
  }

  /** What an agent may find under a key: the item of each map above it that names the key, or else the state's value. */
  typesAt(agent: string, key: string): Type[] {
    const items = this.bindersOf(agent, key).map((map) => this.of(map));
    const declared = this.#spec.state.get(key);
    return items.length > 0 || !declared ? items : [declared.type];
  }
}

function placeOf(agent: string, key: string): string {
  return `${key} ${agent}`;
}

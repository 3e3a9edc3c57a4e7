import type { Json, JsonObject } from "../../runtime/core/json.js";
import { setOwn } from "../../runtime/values/json.js";
import type { Range } from "./text-file.js";

/** A YAML document with its aliases and merges expanded, and the place of every key and value. */
export type Node =
  | {
      readonly kind: "scalar";
      readonly range: Range;
      readonly value: string | number | boolean | null;
      readonly typed: string;
    }
  | { readonly kind: "list"; readonly range: Range; items: Node[] }
  | { readonly kind: "map"; readonly range: Range; readonly entries: Map<string, Entry> };

export interface Entry {
  readonly keyRange?: Range;
  readonly node: Node;
}

export type Path = readonly (string | number)[];

/** The entry at `path`, or else the deepest one on the way there. */
export function nearestEntry(root: Node, path: Path): Entry & { readonly exact: boolean } {
  let entry: Entry = { node: root };
  for (const step of path) {
    const { node } = entry;
    const item = node.kind === "list" ? node.items[Number(step)] : undefined;
    const next = node.kind === "map" ? node.entries.get(String(step)) : item && { node: item };
    if (!next) return { ...entry, exact: false };
    entry = next;
  }
  return { ...entry, exact: true };
}

/** Objects have no prototype, so that a key such as `constructor` is only ever the file's own. */
export function dataOf(node: Node): Json {
  if (node.kind === "scalar") return node.value;
  if (node.kind === "list") return node.items.map(dataOf);
  const data: JsonObject = Object.create(null);
  for (const [key, entry] of node.entries) setOwn(data, key, dataOf(entry.node));
  return data;
}

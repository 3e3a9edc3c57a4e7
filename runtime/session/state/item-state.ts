import type { MapItem } from "../../core/event.js";
import type { Json } from "../../core/json.js";

/** The keys that belong to one item of a map: the item itself, and what `saveAs` has written beneath it. */
export interface ItemState {
  readonly item: MapItem;
  readonly values: Map<string, Json>;
  /** The keys that a `saveAs` beneath the map names, which a handler may write first. */
  readonly ownKeys: ReadonlySet<string>;
  /** That of the item in which this one's map runs. */
  readonly outer: ItemState | undefined;
}

/** The nearest item that has a value of its own under this key. */
export function holderOf(key: string, nearest: ItemState | undefined): ItemState | undefined {
  let state = nearest;
  while (state && !state.values.has(key)) state = state.outer;
  return state;
}

/** The nearest item to which a write of this key belongs. */
export function ownerOf(key: string, nearest: ItemState | undefined): ItemState | undefined {
  let state = nearest;
  while (state && !state.values.has(key) && !state.ownKeys.has(key)) state = state.outer;
  return state;
}

export function itemKeys(state: ItemState | undefined): string[] {
  return state ? [...itemKeys(state.outer), ...state.values.keys()] : [];
}

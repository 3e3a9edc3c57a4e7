import type { EventActions } from "../core/event.js";
import type { Json } from "../core/json.js";

/** What the log shows of one run of a map. */
export interface MapProgress {
  readonly items: readonly Json[];
  /** The result of each item that has ended, by its index. */
  readonly results: Map<number, Json>;
  /** What the other items have saved for themselves, by index and then by key. */
  readonly saved: Map<number, Map<string, Json>>;
}

/** The runs of maps that have begun and not ended, by id. */
export class OpenMaps extends Map<string, MapProgress> {
  note({ mapStart, itemSaves, itemEnd, mapEnd }: EventActions): void {
    if (mapStart) this.set(mapStart.map, { items: mapStart.items, results: new Map(), saved: new Map() });
    for (const { map, index, key, value } of itemSaves ?? []) {
      const saved = this.get(map)?.saved;
      saved?.set(index, (saved.get(index) ?? new Map<string, Json>()).set(key, value));
    }
    if (itemEnd) {
      const progress = this.get(itemEnd.map);
      progress?.results.set(itemEnd.index, itemEnd.result);
      progress?.saved.delete(itemEnd.index);
    }
    if (mapEnd !== undefined) this.delete(mapEnd);
  }
}

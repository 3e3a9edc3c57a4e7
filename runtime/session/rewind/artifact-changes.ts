import type { SavedVersion } from "../../core/artifacts.js";
import type { Event, EventActions } from "../../core/event.js";
import type { ArtifactStore, SessionKey } from "../../core/store.js";
import { isGone, lastSavedBy } from "../artifacts/saved-versions.js";

type RemovedVersions = NonNullable<EventActions["removedVersions"]>;

/** What some events have done to artifacts. */
export class ArtifactChanges {
  /** The user's artifacts that were saved or deleted. Other sessions see them, so they stay as they are. */
  readonly shared = new Set<string>();
  /** The session's artifacts that existed before, and were deleted. */
  readonly deleted = new Set<string>();
  readonly #saved = new Map<string, Map<number, SavedVersion>>();

  constructor(events: readonly Event[]) {
    for (const { actions } of events) {
      for (const name of actions.deletedArtifacts ?? []) this.#noteDeletion(name);
      for (const saved of [...(actions.otherVersions ?? []), ...lastSavedBy(actions)]) {
        const { name, version } = saved;
        if (name.startsWith("user:")) this.shared.add(name);
        else this.#saved.set(name, (this.#saved.get(name) ?? new Map<number, SavedVersion>()).set(version, saved));
      }
    }
  }

  /** The latest versions of each artifact, as far back as these events saved them. One from outside any run stays. */
  async versionsToRemove(store: ArtifactStore, key: SessionKey): Promise<RemovedVersions> {
    if (this.#saved.size === 0) return [];
    const removed: RemovedVersions = [];
    for (const { name, version, stamp } of await store.latest(key)) {
      const isOwn = async (number: number): Promise<boolean> => {
        const saved = this.#saved.get(name)?.get(number);
        return saved !== undefined && !(await isGone(store, key, saved));
      };
      let from = version + 1;
      while (await isOwn(from - 1)) from--;
      if (from <= version) removed.push({ name, from, stamp });
    }
    return removed;
  }

  #noteDeletion(name: string): void {
    if (name.startsWith("user:")) this.shared.add(name);
    else if (!this.#saved.get(name)?.has(0)) this.deleted.add(name);
    this.#saved.delete(name);
  }
}

import type { Event, EventActions } from "../../core/event.js";
import type { ArtifactStore, SessionKey } from "../../core/store.js";

type RemovedVersions = NonNullable<EventActions["removedVersions"]>;

/** What some events have done to artifacts. */
export class ArtifactChanges {
  /** The user's artifacts that were saved or deleted. Other sessions see them, so they stay as they are. */
  readonly shared = new Set<string>();
  /** The session's artifacts that existed before, and were deleted. */
  readonly deleted = new Set<string>();
  readonly #saved = new Map<string, Set<number>>();

  constructor(events: readonly Event[]) {
    for (const { actions } of events) {
      for (const name of actions.deletedArtifacts ?? []) this.#noteDeletion(name);
      for (const [name, version] of [...(actions.otherVersions ?? []), ...Object.entries(actions.artifactDelta)]) {
        if (name.startsWith("user:")) this.shared.add(name);
        else this.#saved.set(name, (this.#saved.get(name) ?? new Set<number>()).add(version));
      }
    }
  }

  /** The latest versions of each artifact, as far back as these events saved them. One from outside any run stays. */
  async versionsToRemove(store: ArtifactStore, key: SessionKey): Promise<RemovedVersions> {
    if (this.#saved.size === 0) return [];
    return (await store.latest(key)).flatMap(({ name, version, stamp }) => {
      let from = version + 1;
      while (this.#saved.get(name)?.has(from - 1)) from--;
      return from <= version ? { name, from, stamp } : [];
    });
  }

  #noteDeletion(name: string): void {
    if (name.startsWith("user:")) this.shared.add(name);
    else if (!this.#saved.get(name)?.has(0)) this.deleted.add(name);
    this.#saved.delete(name);
  }
}

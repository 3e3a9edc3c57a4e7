import type { SavedVersion } from "../../core/artifacts.js";
import type { EventActions } from "../../core/event.js";
import type { ArtifactStore, SessionKey } from "../../core/store.js";
import { getOwn } from "../../values/json.js";

/** The last version of this artifact that an event saved. */
export function savedAs({ artifactDelta, artifactStamps }: EventActions, name: string): SavedVersion | undefined {
  const version = getOwn(artifactDelta, name);
  return version === undefined ? undefined : { name, version, stamp: getOwn(artifactStamps, name) };
}

/** The last version of each artifact that an event saved. */
export function lastSavedBy(actions: EventActions): SavedVersion[] {
  return Object.keys(actions.artifactDelta).flatMap((name) => savedAs(actions, name) ?? []);
}

/** Whether this version is known to have been deleted, even if another now has its number. */
export async function isGone(
  store: ArtifactStore,
  key: SessionKey,
  { name, version, stamp }: SavedVersion,
): Promise<boolean> {
  return stamp !== undefined && stamp !== (await store.stampOf?.(key, name, version));
}

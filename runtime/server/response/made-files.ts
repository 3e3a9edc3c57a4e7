import type { SavedVersion } from "../../core/artifacts.js";
import { type Event, USER } from "../../core/event.js";
import type { ArtifactStore, SessionKey } from "../../core/store.js";
import { isGone, lastSavedBy } from "../../session/artifacts/saved-versions.js";

export interface LoadedFile extends SavedVersion {
  readonly mimeType: string;
  /** In base64. */
  readonly data: string;
}

/** What an agent or its tools saved with this event. The user's own events hold the attachments. */
export function filesMadeBy({ author, actions }: Event): SavedVersion[] {
  return author === USER ? [] : lastSavedBy(actions);
}

/** Resolves to nothing if the version has been deleted, or is only an address. */
export async function loadFile(
  artifacts: ArtifactStore,
  key: SessionKey,
  saved: SavedVersion,
): Promise<LoadedFile | undefined> {
  const { inlineData, text } = (await artifacts.load(key, saved.name, saved.version)) ?? {};
  if (await isGone(artifacts, key, saved)) return undefined;
  if (inlineData) return { ...saved, mimeType: inlineData.mimeType, data: inlineData.data };
  if (text === undefined) return undefined;
  return { ...saved, mimeType: "text/plain", data: Buffer.from(text).toString("base64") };
}

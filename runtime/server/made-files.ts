import { type Event, USER } from "../core/event.js";
import type { ArtifactStore, SessionKey } from "../core/store.js";

/** One version of an artifact. */
export interface SavedVersion {
  readonly name: string;
  readonly version: number;
}

export interface LoadedFile extends SavedVersion {
  readonly mimeType: string;
  /** In base64. */
  readonly data: string;
}

/** What an agent or its tools saved with this event. The user's own events hold the attachments. */
export function filesMadeBy({ author, actions }: Event): SavedVersion[] {
  return author === USER ? [] : Object.entries(actions.artifactDelta).map(([name, version]) => ({ name, version }));
}

/** Resolves to nothing if the version has been deleted, or is only an address. */
export async function loadFile(
  artifacts: ArtifactStore,
  key: SessionKey,
  { name, version }: SavedVersion,
): Promise<LoadedFile | undefined> {
  const { inlineData, text } = (await artifacts.load(key, name, version)) ?? {};
  if (inlineData) return { name, version, mimeType: inlineData.mimeType, data: inlineData.data };
  if (text === undefined) return undefined;
  return { name, version, mimeType: "text/plain", data: Buffer.from(text).toString("base64") };
}

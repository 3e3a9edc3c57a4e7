import type { Part } from "../core/content.js";

/** One version of one of the session's artifacts. An event holds this in place of the bytes, which are stored once. */
export interface ArtifactLink {
  readonly name: string;
  readonly version: number;
  readonly mimeType: string;
  readonly bytes: number;
}

const SCHEME = "artifact:";

/** `note` is what a model is told of the file. */
export function linkPart({ name, version, mimeType, bytes }: ArtifactLink, note: string): Part {
  const query = new URLSearchParams({ name, version: String(version), bytes: String(bytes) });
  return { fileData: { mimeType, fileUri: `${SCHEME}?${query}`, displayName: name, note } };
}

export function linkOf({ fileData }: Part): ArtifactLink | undefined {
  if (!fileData?.fileUri.startsWith(`${SCHEME}?`)) return undefined;
  const query = new URLSearchParams(fileData.fileUri.slice(SCHEME.length));
  const [version, bytes] = [Number(query.get("version")), Number(query.get("bytes"))];
  return { name: query.get("name") ?? "", version, mimeType: fileData.mimeType, bytes };
}

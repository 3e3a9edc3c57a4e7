import type { JsonObject } from "../core/json.js";
import type { SavedFile } from "./result.js";

/** The files that a sandbox's result lists. Another tool's `files`, or a hook's, may be anything. */
export function savedFilesOf(response: JsonObject | undefined): SavedFile[] {
  const listed = typeof response?.durationMs === "number" && Array.isArray(response.files) ? response.files : [];
  return (listed as (SavedFile | null)[]).filter(
    (file): file is SavedFile => typeof file?.name === "string" && typeof file.mimeType === "string",
  );
}

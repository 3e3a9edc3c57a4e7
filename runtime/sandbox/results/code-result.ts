import type { JsonObject } from "../../core/json.js";
import type { SandboxResult, SavedFile } from "./result.js";

/** The response of a call as a sandbox's result, unless a hook or a denial has put something else in its place. */
export function codeResultOf(response: JsonObject | undefined): SandboxResult | undefined {
  const fits =
    typeof response?.durationMs === "number" &&
    [response.status, response.stdout, response.stderr].every((field) => typeof field === "string");
  return fits ? (response as unknown as SandboxResult) : undefined;
}

/** The files that a sandbox's result lists. Another tool's `files`, or a hook's, may be anything. */
export function savedFilesOf(response: JsonObject | undefined): SavedFile[] {
  const listed = typeof response?.durationMs === "number" && Array.isArray(response.files) ? response.files : [];
  return (listed as (SavedFile | null)[]).filter(
    (file): file is SavedFile => typeof file?.name === "string" && typeof file.mimeType === "string",
  );
}

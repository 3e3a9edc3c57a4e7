import type { SavedFile } from "../../runtime/sandbox/result.js";
import { counted } from "./text.js";

/** The files that a Python result lists. A hook may have put anything in their place. */
export function savedFilesOf({ files }: { readonly files?: unknown }): SavedFile[] {
  return Array.isArray(files) ? files.filter((file) => typeof file?.name === "string") : [];
}

/** One line for a file that a call has saved. A name is quoted, so that it cannot pass for more lines. */
export function describeSaved({ name, mimeType, bytes, version }: SavedFile): string {
  return `saved ${JSON.stringify(name)} (${mimeType}, ${counted(bytes, "byte")}, version ${version})`;
}

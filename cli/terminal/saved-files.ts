import type { SavedFile } from "../../runtime/sandbox/results/result.js";
import { counted } from "./text.js";

/** One line for a file that a call has saved. A name is quoted, so that it cannot pass for more lines. */
export function describeSaved({ name, mimeType, bytes, version }: SavedFile): string {
  return `saved ${JSON.stringify(name)} (${mimeType}, ${counted(bytes, "byte")}, version ${version})`;
}

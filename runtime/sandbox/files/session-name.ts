import { foldedName } from "../../values/host-names.js";

/** How a session's own subfolder is named. No mount of a folder above it shows it, in this sandbox or any other. */
export const SESSION_FOLDER_PREFIX = "adk-session-";

export function isSessionFolder(name: string): boolean {
  return foldedName(name).startsWith(SESSION_FOLDER_PREFIX);
}

/** The host folders in which a sandbox of this process, on any engine, makes sessions' own subfolders. */
export const sessionFolderHomes: Set<string> = new Set();

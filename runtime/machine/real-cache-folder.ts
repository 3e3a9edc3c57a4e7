import { existsSync } from "node:fs";
import { AdkError, messageOf } from "../core/error.js";
import { foldersUpFrom, resolveLinks } from "./host-path.js";

/** Where the cache folder is, or will be, with every link resolved. It throws when no folder can be there. */
export function realCacheFolder(folder: string): string {
  try {
    return resolveLinks(folder);
  } catch (error) {
    const isBeneathFile = (error as NodeJS.ErrnoException).code === "ENOTDIR";
    const cause = isBeneathFile ? `${foldersUpFrom(folder).find(existsSync)} is a file` : messageOf(error);
    const message = `the cache folder ${folder} cannot be used: ${cause}; set ADK_GEN_CACHE_DIR to another folder`;
    throw new AdkError("config", message, { cause: error });
  }
}

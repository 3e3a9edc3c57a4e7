import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { AdkError, messageOf } from "../core/error.js";
import { foldersUpFrom, resolveLinks } from "./host-path.js";

/** Where the cache folder is, or will be, with every link resolved. It throws when no folder can be there. */
export function realCacheFolder(folder: string): string {
  try {
    // Windows takes a path beneath a file for one that is only missing.
    const above = foldersUpFrom(dirname(folder)).find(existsSync);
    if (above && !statSync(above).isDirectory()) throw new Error(`${above} is a file`);
    return resolveLinks(folder);
  } catch (error) {
    const message = `the cache folder ${folder} cannot be used: ${messageOf(error)}; set ADK_GEN_CACHE_DIR to another folder`;
    throw new AdkError("config", message, { cause: error });
  }
}

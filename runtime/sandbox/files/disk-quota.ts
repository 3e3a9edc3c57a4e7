import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { errnoError } from "./errno.js";

/** What a file or folder costs beside its contents, so that empty ones are bounded too. */
export const ENTRY_BYTES = 256;

/** Counts what one session has added to its read-write mounts. */
export class DiskQuota {
  readonly #limit: number;
  readonly #ownFolders: readonly string[];
  #counted: number | undefined;

  /** What is already in the session's own folders counts, so that a restart does not renew the quota. */
  constructor(limit: number, ownFolders: readonly string[]) {
    this.#limit = limit;
    this.#ownFolders = ownFolders;
  }

  /** Runs a change that adds `bytes`, if they fit. A negative count frees room. */
  spend<Result>(bytes: number, change: () => Result): Result {
    this.#counted ??= this.#ownFolders.reduce((total, folder) => total + usageOf(folder), 0);
    if (bytes > 0 && this.#counted + bytes > this.#limit) throw errnoError("ENOSPC");
    const result = change();
    this.#counted = Math.max(0, this.#counted + bytes);
    return result;
  }
}

function usageOf(folder: string): number {
  if (!lstatSync(folder, { throwIfNoEntry: false })) return 0;
  return readdirSync(folder, { withFileTypes: true }).reduce((total, entry) => {
    const path = join(folder, entry.name);
    return total + ENTRY_BYTES + (entry.isDirectory() ? usageOf(path) : lstatSync(path).size);
  }, 0);
}

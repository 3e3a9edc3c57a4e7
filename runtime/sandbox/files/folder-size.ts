import { closeSync, constants, lstatSync, opendirSync, openSync, type Stats } from "node:fs";
import { sep, toNamespacedPath } from "node:path";
import { hostPath } from "../../machine/host-path.js";
import { isSessionFolder } from "./session-name.js";

/** What a file or folder costs beside its contents, so that empty ones are bounded too. */
export const ENTRY_BYTES = 256;
/** A disk gives out room in blocks, and even an empty folder takes one. */
export const BLOCK_BYTES = 4096;

const SEPARATOR = Buffer.from(sep);
/** Linux takes paths of up to 4096 bytes. Past this length it is given a folder by a descriptor, whose path is short. */
const LONG_PATH_BYTES = process.platform === "linux" ? 3500 : Number.POSITIVE_INFINITY;
/** How many such descriptors one measurement may hold. */
const MAX_SHORTCUTS = 64;

export function inWholeBlocks(bytes: number): number {
  return Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
}

/** A folder's own size counts, because it may stay large after its entries have been deleted. */
export function costOf(stats: Stats): number {
  if (stats.isDirectory()) return ENTRY_BYTES + inWholeBlocks(Math.max(stats.size, 1));
  return ENTRY_BYTES + (stats.isFile() ? inWholeBlocks(stats.size) : 0);
}

/**
 * Adds up the cost of all that lies below a folder, and stops once that reaches `enough`. It yields after each entry,
 * so that its caller can spread the work out. Links are not followed, and what vanishes meanwhile is left out. A tree
 * that is too deep to reach costs infinitely much.
 */
export function* measureFolder(root: string, enough = Number.POSITIVE_INFINITY): Generator<void, number> {
  try {
    // Node 20 lifts the limit of 260 characters on Windows only for a path that it is given as text.
    return yield* measure(Buffer.from(hostPath(toNamespacedPath(root))), enough, MAX_SHORTCUTS);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENAMETOOLONG") throw error;
    return Number.POSITIVE_INFINITY;
  }
}

function* measure(root: Buffer, enough: number, shortcuts: number): Generator<void, number> {
  let total = 0;
  const folders = [root];
  for (let folder = folders.pop(); folder && total < enough; folder = folders.pop()) {
    if (folder.length > LONG_PATH_BYTES && shortcuts > 0) {
      total += yield* measureByDescriptor(folder, enough - total, shortcuts - 1);
      continue;
    }
    for (const name of namesIn(folder)) {
      if (isSessionFolder(name.toString())) continue;
      const path = Buffer.concat([folder, SEPARATOR, name]);
      const stats = lstatSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory()) folders.push(path);
      total += stats ? costOf(stats) : 0;
      if (total >= enough) return total;
      yield;
    }
  }
  return total;
}

function* measureByDescriptor(folder: Buffer, enough: number, shortcuts: number): Generator<void, number> {
  let fd: number;
  try {
    fd = openSync(folder, constants.O_DIRECTORY | constants.O_NOFOLLOW);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return 0;
  }
  try {
    return yield* measure(Buffer.from(`/proc/self/fd/${fd}`), enough, shortcuts);
  } finally {
    closeSync(fd);
  }
}

/** Reads a few names at a time, as bytes. Node's types do not know that `opendir` can give those. */
function* namesIn(folder: Buffer): Generator<Buffer> {
  try {
    const entries = opendirSync(folder, { encoding: "buffer" as BufferEncoding });
    try {
      for (let entry = entries.readSync(); entry; entry = entries.readSync()) yield entry.name as unknown as Buffer;
    } finally {
      entries.closeSync();
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

import { lstatSync, opendirSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { hostPath } from "../../host-path.js";

/** What a file or folder costs beside its contents, so that empty ones are bounded too. */
export const ENTRY_BYTES = 256;

const SEPARATOR = Buffer.from(sep);

export function costOf(stats: Stats): number {
  return ENTRY_BYTES + (stats.isFile() ? stats.size : 0);
}

/**
 * Adds up the cost of all that lies below a folder, and stops once that reaches `enough`. It yields after each entry,
 * so that its caller can spread the work out. Links are not followed, and what vanishes meanwhile is left out.
 */
export function* measureFolder(root: string, enough = Number.POSITIVE_INFINITY): Generator<void, number> {
  let total = 0;
  const folders = [Buffer.from(hostPath(root))];
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    for (const name of namesIn(folder)) {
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

import { type BigIntStats, chmodSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { hostPath, readFolder } from "../../machine/host-path.js";

/** No folder is entered past this, so that each path below it is one that the system takes. */
const LONGEST_FOLDER_BYTES = 640;
const ENTRIES_IN_A_STEP = 256;

export interface Entry {
  /** From the folder's root, with slashes. */
  readonly path: string;
  /** `other` is a link, a pipe, a socket, or a folder that lies too deep. */
  readonly kind: "file" | "folder" | "other";
  readonly bytes: number;
  /** Whether the file has no other name. */
  readonly isAlone: boolean;
  /** Changes when the file does. */
  readonly signature: string;
}

/** All that lies below a folder in which untrusted code has written. No link is followed. */
export async function* scanFolder(root: string): AsyncGenerator<Entry> {
  const folders = [""];
  let count = 0;
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    unlock(join(root, folder), 0o700n);
    for (const [name] of readFolder(join(root, folder))) {
      if (++count % ENTRIES_IN_A_STEP === 0) await setImmediate();
      const entry = entryAt(root, folder + name);
      if (entry.kind === "folder") folders.push(`${entry.path}/`);
      yield entry;
    }
  }
}

export function entryAt(root: string, path: string): Entry {
  const stats = unlock(join(root, path), 0o600n);
  const { ino, size, mtimeNs, ctimeNs } = stats;
  const isFolder = stats.isDirectory() && Buffer.byteLength(path) <= LONGEST_FOLDER_BYTES;
  const kind = stats.isFile() ? "file" : isFolder ? "folder" : "other";
  return {
    path,
    kind,
    bytes: Number(size),
    isAlone: stats.nlink === 1n,
    signature: [ino, size, mtimeNs, ctimeNs].join(),
  };
}

/** Native code can take the owner's permissions away, and the host needs them. */
function unlock(path: string, needed: bigint): BigIntStats {
  const stats = lstatSync(hostPath(path), { bigint: true });
  const isLocked = (stats.mode & needed) !== needed && process.platform !== "win32";
  if (!isLocked || stats.isSymbolicLink()) return stats;
  chmodSync(hostPath(path), Number((stats.mode & 0o777n) | needed));
  return lstatSync(hostPath(path), { bigint: true });
}

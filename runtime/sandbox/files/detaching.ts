// What becomes of open files while their code waits for approval. It must go on with the files that it had: the host's
// own where those are unchanged, on this machine or another, and otherwise copies of them in /tmp, which have no name.
// A file may be gone, and /tmp may be full. Whatever then cannot be taken up again stops the code from going on.

import { crc32 } from "node:zlib";
import { unlessFailing } from "../../values/unless-failing.js";
import { Copies, KEPT_BYTES } from "./copies.js";
import type { Description, Descriptors, Detached } from "./descriptors.js";
import { HostVolume } from "./host-volume.js";
import type { MemoryVolume } from "./memory-volume.js";
import { type FolderEntry, OPEN } from "./requests.js";
import { type OpenFile, opensForWriting, type Volume } from "./volume.js";

/** A file that is too large to copy is known by samples of it. */
const SAMPLES = 64;
const SAMPLE_BYTES = 16 * 2 ** 10;

export interface OpenFiles {
  readonly descriptors: Descriptors;
  readonly tmp: MemoryVolume;
  placeOf(path: string): { readonly volume: Volume; readonly inner: string };
}

export function detachAll(
  files: OpenFiles,
  listingOf: (open: Description) => readonly FolderEntry[] | undefined,
): void {
  const { descriptors, tmp, placeOf } = files;
  const opened = [...new Set(descriptors.table.values())];
  const copies = new Copies(descriptors, tmp);
  for (const open of opened) {
    const listing = listingOf(open);
    copies.room -= listing ? JSON.stringify(listing).length : 0;
    if (listing && copies.room >= 0) open.listing = listing;
    if (!(placeOf(open.path).volume instanceof HostVolume)) continue;
    unlessFailing(() => {
      const file = descriptors.file(open);
      const [identity, size] = [file.identity?.() ?? "", open.folder ? 0 : file.status().size];
      const isNamed = withFileAt(files, open.path, (named) => named.identity?.()) === identity;
      open.detached = { path: open.path, identity, size, checksum: checksumOf(file, size) };
      if (open.folder || (isNamed && opensForWriting(open.flags)) || !copies.take(open, file)) return;
      // Only its descriptors reach a file that has no name, so the copy is that file from here on.
      if (!isNamed) open.detached = undefined;
    });
  }
}

/** It tells whether each file is there, or has a copy. */
export function reattachAll(files: OpenFiles): boolean {
  return [...new Set(files.descriptors.table.values())].every((open) => {
    const { detached } = open;
    if (!detached) return true;
    open.detached = undefined;
    const hasCopy = open.path !== detached.path;
    // A log that has been rotated goes on under its name.
    const flags = open.flags & OPEN.append ? OPEN.writeOnly | OPEN.create : OPEN.readOnly;
    const inode = withFileAt(
      files,
      detached.path,
      (file) => isSame(open, detached, file) && file.status().inode,
      flags,
    );
    if (typeof inode === "number") moveToHost(files, open, detached.path, inode);
    else if (hasCopy) open.original = { path: detached.path, identity: detached.identity, isLocked: false };
    return typeof inode === "number" || hasCopy || open.folder;
  });
}

/** Lets a descriptor see the changes that its copy has hidden. If the file was replaced, it keeps the old one, as on Linux. */
export function leaveCopy(files: OpenFiles, open: Description): void {
  if (!open.original) return;
  const { path, identity } = open.original;
  open.original = undefined;
  const inode = withFileAt(files, path, (file) => file.identity?.() === identity && file.status().inode);
  if (typeof inode !== "number") return;
  moveToHost(files, open, path, inode);
  open.identity = identity;
}

/** Leaves every copy but those of files that the code had locked. */
export function leaveCopies(files: OpenFiles): void {
  for (const open of files.descriptors.table.values()) if (open.original?.isLocked === false) leaveCopy(files, open);
}

function moveToHost({ descriptors }: OpenFiles, open: Description, path: string, inode: number): void {
  // Only a copy that is open is freed when it is let go.
  if (open.path !== path) descriptors.file(open);
  descriptors.redirect(open, path, inode);
}

/** Others may write to a file that the code writes to, and may add to one that it reads, as they could without a pause. */
function isSame({ folder, flags }: Description, { identity, size, checksum }: Detached, file: OpenFile): boolean {
  if (folder || flags & OPEN.append) return true;
  const isItself = file.identity?.() === identity;
  if (isItself && opensForWriting(flags)) return true;
  return (isItself ? file.status().size >= size : file.status().size === size) && checksumOf(file, size) === checksum;
}

function checksumOf(file: OpenFile, size: number): number {
  if (size <= KEPT_BYTES) return size === 0 ? 0 : crc32(file.read(0, size));
  const starts = Array.from({ length: SAMPLES }, (_, index) =>
    Math.floor((index * (size - SAMPLE_BYTES)) / (SAMPLES - 1)),
  );
  return starts.reduce((checksum, start) => crc32(file.read(start, SAMPLE_BYTES), checksum), 0);
}

function withFileAt<Result>(
  { placeOf }: OpenFiles,
  path: string,
  read: (file: OpenFile) => Result,
  flags: number = OPEN.readOnly,
): Result | undefined {
  return unlessFailing(() => {
    const { volume, inner } = placeOf(path);
    const file = volume.open(inner, flags);
    try {
      return read(file);
    } finally {
      file.close();
    }
  });
}

import { createHash } from "node:crypto";
import { type BigIntStats, fstatSync, lstatSync, type PathLike, type Stats } from "node:fs";
import { errnoError } from "./errno.js";

/** The status of a name, which is not followed if it is a link. */
export function statsIfAny(path: PathLike): Stats | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats && withSafeInode(stats, () => lstatSync(path, { bigint: true }));
}

export function statsAt(path: PathLike): Stats {
  const stats = statsIfAny(path);
  if (!stats) throw errnoError("ENOENT");
  return stats;
}

export function statsOfOpen(fd: number): Stats {
  return withSafeInode(fstatSync(fd), () => fstatSync(fd, { bigint: true }));
}

export function identityOf({ ino, birthtimeMs }: Stats): string {
  return `${ino} ${birthtimeMs}`;
}

/** Stands for the inode of a file that may be made anew while it is open. SQLite stops writing if the number changes. */
export function inodeOfPath(path: string): number {
  return createHash("sha256").update(path).digest().readUIntBE(0, 6);
}

export function stampOf({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs}`;
}

/**
 * Windows numbers its files with all of 64 bits. A double would round away the low ones, which tell a file from its
 * neighbours, so those are the ones that are kept.
 */
export function withSafeInode<Found extends Pick<Stats, "ino">>(
  stats: Found,
  readExactly: () => Pick<BigIntStats, "ino">,
): Found {
  if (!Number.isSafeInteger(stats.ino)) stats.ino = Number(BigInt.asUintN(53, readExactly().ino));
  return stats;
}

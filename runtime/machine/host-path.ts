import { type Dirent, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { decodeFileName, encodeFileName } from "../values/file-name.js";

/** Node puts this in place of bytes that are not UTF-8. Only then is a name read again as bytes, which is slower. */
const REPLACEMENT = "\ufffd";

/** What to give `node:fs` for a path that may hold bytes that are not UTF-8. */
export function hostPath(path: string): string | Buffer {
  return /\p{Cs}/u.test(path) ? Buffer.from(encodeFileName(path)) : path;
}

/**
 * The system's own name for something that exists. Every real path comes from here, so that any two can be compared:
 * on Windows, Node's other form keeps a `subst` drive and the case in which a path was typed.
 */
export function realPath(path: string): string {
  const real = realpathSync.native(hostPath(path));
  return real.includes(REPLACEMENT) ? decodeFileName(realpathSync.native(hostPath(path), "buffer")) : real;
}

/** Where a path leads, or will lead once it is created, with every link resolved. */
export function resolveLinks(path: string): string {
  try {
    return realPath(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || path === dirname(path)) throw error;
    const place = join(resolveLinks(dirname(path)), basename(path));
    const dangles = lstatSync(hostPath(place), { throwIfNoEntry: false })?.isSymbolicLink();
    return dangles ? resolveLinks(resolve(dirname(place), readlinkSync(hostPath(place)))) : place;
  }
}

export type EntryKind = Pick<Dirent, "isFile" | "isDirectory" | "isSymbolicLink">;

/** A folder's entries, under names that `hostPath` turns back into their bytes. */
export function readFolder(folder: string): [name: string, kind: EntryKind][] {
  const entries = readdirSync(hostPath(folder), { withFileTypes: true });
  if (!entries.some(({ name }) => name.includes(REPLACEMENT))) return entries.map((entry) => [entry.name, entry]);
  const exact = readdirSync(hostPath(folder), { withFileTypes: true, encoding: "buffer" });
  return exact.map((entry) => [decodeFileName(entry.name), entry]);
}

/** A host path with forward slashes, which Windows takes too. So what is shown or written is alike on every system. */
export function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}

/** The steps from a folder to a path. They are empty for the folder itself. */
export function slashedPath(folder: string, path: string): string {
  return slashed(relative(folder, path));
}

/** A folder and each one above it, the nearest first. */
export function foldersUpFrom(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

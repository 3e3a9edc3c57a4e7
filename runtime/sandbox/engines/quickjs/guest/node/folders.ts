// The functions of `node:fs` that work on names and folders, in their synchronous forms.

import { AT_CWD, FILE_TYPE, type FileStatus, type FolderEntry, OPEN } from "../../../../files/requests.js";
import { guestCrypto } from "./crypto.js";
import { close } from "./files.js";
import { path as paths } from "./path.js";
import { ask, checkedPath, fileError, unless } from "./system-calls.js";

export const constants = { F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4 } as const;
const LIST_COUNT = 1024;

class Entry {
  readonly #type: number;

  constructor(mode: number) {
    this.#type = mode & FILE_TYPE.mask;
  }

  isFile(): boolean {
    return this.#type === FILE_TYPE.file;
  }

  isDirectory(): boolean {
    return this.#type === FILE_TYPE.folder;
  }

  isSymbolicLink(): boolean {
    return this.#type === FILE_TYPE.link;
  }
}

export class Stats extends Entry {}
export class Dirent extends Entry {}

function statsOf({ mode, size, inode, modifiedMs }: FileStatus): Stats & { size: number } {
  return Object.assign(new Stats(mode), { mode, size, ino: inode, mtimeMs: modifiedMs, mtime: new Date(modifiedMs) });
}

export function stat(path: string): Stats {
  return statsOf(ask("status", AT_CWD, checkedPath(path), true));
}

export function lstat(path: string): Stats {
  return statsOf(ask("status", AT_CWD, checkedPath(path), false));
}

export function fstat(fd: number): Stats {
  return statsOf(ask("status", fd, "", true));
}

export function access(path: string, mode = 0): void {
  ask("access", AT_CWD, checkedPath(path), (mode & constants.W_OK) !== 0);
}

export function readdir(path: string, options?: { withFileTypes?: boolean; recursive?: boolean }): unknown[] {
  const found: unknown[] = [];
  const folders = [""];
  for (const folder of folders) {
    const parentPath = folder ? paths.join(path, folder) : path;
    for (const [name, type] of entriesOf(parentPath)) {
      const inner = folder ? `${folder}/${name}` : name;
      found.push(options?.withFileTypes ? Object.assign(new Dirent(type), { name, parentPath }) : inner);
      if (options?.recursive && (type & FILE_TYPE.mask) === FILE_TYPE.folder) folders.push(inner);
    }
  }
  return found;
}

/** Sorted, as Node gives them. */
function entriesOf(path: string): FolderEntry[] {
  const entries: FolderEntry[] = [];
  const fd = ask("open", AT_CWD, checkedPath(path), OPEN.directory);
  try {
    for (let page = ask("list", fd, LIST_COUNT); page.length > 0; page = ask("list", fd, LIST_COUNT))
      entries.push(...page);
  } finally {
    close(fd);
  }
  return entries.sort(([left], [right]) => (left < right ? -1 : 1));
}

export function mkdir(path: string, options?: { recursive?: boolean }): void {
  if (options?.recursive) {
    if (unless("ENOENT", () => stat(path))?.isDirectory()) return;
    mkdir(paths.dirname(paths.resolve(path)), options);
  }
  ask("makeFolder", AT_CWD, checkedPath(path));
}

export function mkdtemp(prefix: string): string {
  const path = prefix + guestCrypto.randomUUID().slice(0, 6);
  mkdir(path);
  ask("setMode", AT_CWD, path, 0o700);
  return path;
}

export function rename(from: string, to: string): void {
  ask("rename", AT_CWD, checkedPath(from), AT_CWD, checkedPath(to));
}

export function unlink(path: string): void {
  ask("remove", AT_CWD, checkedPath(path), false);
}

export function rmdir(path: string): void {
  ask("remove", AT_CWD, checkedPath(path), true);
}

export function rm(path: string, options?: { recursive?: boolean; force?: boolean }): void {
  const stats = options?.force ? unless("ENOENT", () => lstat(path)) : lstat(path);
  if (stats?.isDirectory()) {
    if (!options?.recursive) throw fileError("EISDIR", "rm", path);
    for (const [name] of entriesOf(path)) rm(`${path}/${name}`, options);
    rmdir(path);
  } else if (stats) {
    unlink(path);
  }
}

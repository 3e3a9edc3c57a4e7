// The functions of `node:fs` that read and write files, in their synchronous forms.

import { AT_CURSOR, AT_CWD, OPEN } from "../../../../files/requests.js";
import { Bytes, bytesFrom, textFrom } from "../bytes.js";
import { ask, checkedPath, read as readInto, writeAll } from "./system-calls.js";

/** A path, or a descriptor. */
type File = string | number;
type Options = string | { readonly encoding?: string | null; readonly flag?: string } | null;

const CREATION = { r: 0, w: OPEN.create | OPEN.truncate, a: OPEN.create | OPEN.append } as const;
/** What the umask of 022 leaves. */
const PERMITTED_BITS = 0o755;
const SPARE_BYTES = 4096;

export function open(path: string, flags = "r", mode?: number): number {
  const [, kind, exclusive, both] = /^([rwa])(x?)(\+?)$/.exec(flags) ?? [];
  if (!kind) throw new TypeError(`The argument 'flags' is invalid. Received '${flags}'`);
  const access = both ? OPEN.readWrite : kind === "r" ? OPEN.readOnly : OPEN.writeOnly;
  const creation = CREATION[kind as keyof typeof CREATION] | (exclusive ? OPEN.exclusive : 0);
  const setsMode = typeof mode === "number" && !exists(path);
  const fd = ask("open", AT_CWD, checkedPath(path), access | creation);
  if (setsMode) ask("setMode", fd, "", mode & PERMITTED_BITS);
  return fd;
}

export function exists(path: string): boolean {
  try {
    return ask("access", AT_CWD, path, false) === 0;
  } catch {
    return false;
  }
}

export function close(fd: number): void {
  ask("close", fd);
}

export function withOpen<Result>(file: File, flags: string, use: (fd: number) => Result): Result {
  if (typeof file === "number") return use(file);
  const fd = open(file, flags);
  try {
    return use(fd);
  } finally {
    close(fd);
  }
}

export function read(fd: number, into: Uint8Array, offset = 0, length?: number, position?: number | null): number {
  if (typeof offset !== "number") throw new TypeError('The "offset" argument must be a number');
  const room = bytesFrom(into).subarray(offset, length === undefined ? length : offset + length);
  return readInto(fd, room, position ?? AT_CURSOR);
}

/** A position and an encoding may follow a text; an offset, a length and a position may follow bytes. */
export function write(fd: number, data: unknown, ...rest: unknown[]): number {
  const [first, second, third] = rest as (number | undefined)[];
  if (typeof data === "string") return writeAll(fd, bytesFrom(data, rest[1] as string), first ?? AT_CURSOR);
  return writeAll(fd, bytesFrom(data).subarray(first).subarray(0, second), third ?? AT_CURSOR);
}

export function readFile(file: File, options?: Options): string | Uint8Array {
  const { encoding, flag = "r" } = settingsOf(options);
  const bytes = withOpen(file, flag, (fd) => {
    let [buffer, length] = [new Bytes(ask("status", fd, "", true).size + SPARE_BYTES), 0];
    for (;;) {
      const count = readInto(fd, buffer.subarray(length));
      length += count;
      if (count === 0) return buffer.subarray(0, length);
      if (length < buffer.length) continue;
      const full = buffer;
      buffer = new Bytes(2 * length);
      buffer.set(full);
    }
  });
  return encoding ? textFrom(bytes, encoding) : bytes.slice();
}

export function writeFile(file: File, data: unknown, options?: Options): void {
  const { encoding, flag = "w" } = settingsOf(options);
  const bytes = bytesFrom(data, encoding ?? undefined);
  withOpen(file, flag, (fd) => writeAll(fd, bytes));
}

export function appendFile(file: File, data: unknown, options?: Options): void {
  writeFile(file, data, { flag: "a", ...settingsOf(options) });
}

export function copyFile(from: string, to: string): void {
  writeFile(to, readFile(from));
}

export function truncate(file: File, size = 0): void {
  withOpen(file, "r+", (fd) => ask("truncate", fd, size));
}

function settingsOf(options: Options | undefined): Exclude<Options, string | null> {
  return typeof options === "string" ? { encoding: options } : (options ?? {});
}

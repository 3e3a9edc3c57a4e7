// Requests to the host's file system, which fail with Node's errors.

import { ERRNO, type ErrnoName } from "../../../../files/errno.js";
import { AT_CURSOR, MAX_TRANSFER_BYTES } from "../../../../files/requests.js";
import { type AskFiles, whenReady } from "../../../wasm/realm/file-calls.js";
import { natives, parse, stringify } from "../natives.js";

const REASONS: Readonly<Partial<Record<ErrnoName, string>>> = {
  EACCES: "permission denied",
  EBADF: "bad file descriptor",
  EBUSY: "resource busy or locked",
  EDQUOT: "disk quota exceeded",
  EEXIST: "file already exists",
  EFBIG: "file too large",
  EINVAL: "invalid argument",
  EISDIR: "illegal operation on a directory",
  ELOOP: "too many symbolic links encountered",
  EMFILE: "too many open files",
  ENAMETOOLONG: "name too long",
  ENOENT: "no such file or directory",
  ENOSPC: "no space left on device",
  ENOTDIR: "not a directory",
  ENOTEMPTY: "directory not empty",
  EPERM: "operation not permitted",
  EROFS: "read-only file system",
  EXDEV: "cross-device link not permitted",
};

/** `syscall` and `path` say what was tried. */
export function fileError(code: ErrnoName, syscall: string, path?: string): Error {
  const message = `${code}: ${REASONS[code] ?? "i/o error"}, ${syscall}${path ? ` '${path}'` : ""}`;
  // The message says it all, so these are not printed with it.
  const fields = { code: { value: code }, syscall: { value: syscall }, path: { value: path } };
  return Object.defineProperties(new Error(message), fields);
}

function checked<Reply>(reply: Reply, syscall: string, path?: string): Reply {
  if (typeof reply !== "number" || reply >= 0) return reply;
  const code = (Object.keys(ERRNO) as ErrnoName[]).find((name) => ERRNO[name] === -reply);
  throw fileError(code ?? "EIO", syscall, path);
}

export const ask: AskFiles = (operation, ...args) => {
  const reply = whenReady(() => parse(natives.file(operation, stringify(args))));
  return checked(reply, operation, typeof args[1] === "string" ? args[1] : undefined);
};

export function read(fd: number, into: Uint8Array, position = AT_CURSOR): number {
  return checked(natives.read(fd, position, into), "read");
}

export function writeAll(fd: number, bytes: Uint8Array, position = AT_CURSOR): number {
  for (let done = 0; done < bytes.length; ) {
    const part = bytes.subarray(done, done + MAX_TRANSFER_BYTES);
    done += checked(natives.write(fd, position === AT_CURSOR ? position : position + done, part), "write");
  }
  return bytes.length;
}

/** Gives `undefined` in place of an error with this code. */
export function unless<Result>(code: ErrnoName, action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if ((error as { code?: unknown }).code !== code) throw error;
    return undefined;
  }
}

export function checkedPath(path: unknown): string {
  if (typeof path !== "string") throw new TypeError('The "path" argument must be a string');
  return path;
}

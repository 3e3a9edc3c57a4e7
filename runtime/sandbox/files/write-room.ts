import { ERRNO, errnoError, errnoOf } from "./errno.js";
import type { FileSystem } from "./file-system.js";
import { AT_CURSOR } from "./requests.js";

/**
 * The bytes that a worker may write to one descriptor without waiting for an answer. They need no more of the disk or
 * the quota, so only a fault of the disk or another program's change can fail them. Nothing is written after a failure.
 */
export class WriteRoom {
  readonly fd: number;
  readonly #files: FileSystem;
  #freeBytes: number;
  readonly #waiting: Uint8Array[] = [];
  #errno: number | undefined;

  constructor(files: FileSystem, fd: number, freeBytes: number) {
    this.#files = files;
    this.fd = fd;
    this.#freeBytes = freeBytes;
  }

  /** Writes that arrive together are made as one, before the event loop turns. It tells whether this one fits. */
  add(bytes: Uint8Array): boolean {
    if (bytes.length === 0 || bytes.length > this.#freeBytes) return false;
    this.#freeBytes -= bytes.length;
    if (this.#waiting.push(bytes) === 1) queueMicrotask(() => this.flush());
    return true;
  }

  /** Gives the error number of a write that has failed, now or before. */
  flush(): number | undefined {
    let rest: Uint8Array = Buffer.concat(this.#waiting.splice(0));
    try {
      while (rest.length > 0 && this.#errno === undefined) {
        const count = this.#files.write(this.fd, AT_CURSOR, rest, true);
        if (typeof count !== "number" || count === 0) throw errnoError("EIO");
        rest = rest.subarray(count);
      }
    } catch (error) {
      this.#errno = errnoOf(error) ?? ERRNO.EIO;
    }
    return this.#errno;
  }
}

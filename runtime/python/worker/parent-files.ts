import { AT_CURSOR, type FileReply, MAX_TRANSFER_BYTES, SEEK } from "../file-requests.js";
import { NO_BYTES } from "../protocol.js";
import { receive, send } from "./pipe.js";

const MIN_READ_AHEAD_BYTES = 16_384;

/**
 * Sends file requests to the parent. Python reads text 8 KiB at a time, so a run of reads from one descriptor asks
 * for more and more at once. Any other request first hands back what was not used, so files stay live.
 */
export class ParentFiles {
  readonly #buffer = new Uint8Array(MAX_TRANSFER_BYTES);
  #streak: { readonly fd: number; size: number } | undefined;
  #ahead = NO_BYTES;

  request(operation: string, args: readonly unknown[], bytes?: Uint8Array): FileReply {
    this.settle();
    return exchange(operation, args, bytes);
  }

  read(fd: number, position: number, into: Uint8Array): number {
    const wanted = Math.min(into.length, MAX_TRANSFER_BYTES);
    if (position !== AT_CURSOR || this.#streak?.fd !== fd) {
      this.settle();
      if (position === AT_CURSOR) this.#streak = { fd, size: MIN_READ_AHEAD_BYTES };
      return readInto(into, fd, wanted, position);
    }
    if (this.#ahead.length === 0) {
      const size = Math.min(2 * this.#streak.size, MAX_TRANSFER_BYTES);
      this.#streak.size = size;
      if (wanted >= size) return readInto(into, fd, wanted, position);
      const count = readInto(this.#buffer, fd, size, position);
      if (count <= 0) return count;
      this.#ahead = this.#buffer.subarray(0, count);
    }
    const served = this.#ahead.subarray(0, into.length);
    into.set(served);
    this.#ahead = this.#ahead.subarray(served.length);
    return served.length;
  }

  /** Puts the descriptor's position back to where Python believes it is. */
  settle(): void {
    if (this.#streak && this.#ahead.length > 0) exchange("seek", [this.#streak.fd, -this.#ahead.length, SEEK.current]);
    this.#streak = undefined;
    this.#ahead = NO_BYTES;
  }
}

function readInto(into: Uint8Array, fd: number, length: number, position: number): number {
  return exchange("read", [fd, length, position], NO_BYTES, into) as number;
}

function exchange(operation: string, args: readonly unknown[], bytes?: Uint8Array, into?: Uint8Array): FileReply {
  send({ kind: "file", operation, args }, bytes);
  return receive<FileReply>(into).message;
}

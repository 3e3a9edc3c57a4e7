import {
  AHEAD,
  AT_CURSOR,
  type FileReply,
  type FolderEntry,
  MAX_TRANSFER_BYTES,
  SEEK,
} from "../../../files/requests.js";
import { NO_BYTES } from "../../frame.js";
import { ask, receive, receiveInParts, send } from "./pipe.js";

const MIN_READ_AHEAD_BYTES = 16_384;

/**
 * Python reads text 8 KiB at a time, and folders seven names at a time, so a run of reads from one descriptor asks for
 * more at once, and then for a file's next part early. `settle` hands back what was not used.
 */
export class ReadAhead {
  readonly #buffer = new Uint8Array(AHEAD.totalBytes);
  #streak: { readonly fd: number; size: number } | undefined;
  #ahead = NO_BYTES;
  #askedEarly = false;
  #listing: { readonly fd: number; size: number; ahead: FolderEntry[] } | undefined;

  /** Fills `into`, up to the most that one read moves, unless the file ends first. */
  read(fd: number, position: number, into: Uint8Array): number {
    const wanted = Math.min(into.length, MAX_TRANSFER_BYTES);
    if (position !== AT_CURSOR || this.#streak?.fd !== fd) {
      this.settle();
      if (position === AT_CURSOR) this.#streak = { fd, size: MIN_READ_AHEAD_BYTES };
      return ask<number>("read", [fd, wanted, position], undefined, into).message;
    }
    const streak = this.#streak;
    // Code that waits for all of a long read gains more from few parts than from ones that fit in the pipe.
    const partBytes = into.length > AHEAD.totalBytes ? AHEAD.totalBytes : AHEAD.fileBytes;
    let done = this.#serve(into.subarray(0, wanted));
    while (done < wanted) {
      const rest = into.subarray(done, wanted);
      if (!this.#askedEarly) {
        streak.size = Math.min(Math.max(2 * streak.size, rest.length), partBytes);
        askToRead(fd, streak.size);
      }
      const { message: count, byteCount, take } = receiveInParts<number>();
      const hasEnded = count < streak.size;
      this.#askedEarly = !hasEnded && count >= AHEAD.fileBytes;
      if (this.#askedEarly) {
        streak.size = partBytes;
        askToRead(fd, partBytes);
      }
      done += take(rest.subarray(0, byteCount)).length;
      this.#ahead = take(this.#buffer.subarray(0, Math.max(byteCount - rest.length, 0)));
      if (hasEnded) return done || count;
    }
    return done;
  }

  /** Puts the descriptor's position back to where the guest believes it is, and leaves no reply on its way. */
  settle(): void {
    const fd = (this.#streak ?? this.#listing)?.fd;
    const onItsWay = this.#askedEarly ? receive(this.#buffer).bytes.length : 0;
    const unused = this.#listing?.ahead.length ?? this.#ahead.length + onItsWay;
    this.#streak = this.#listing = undefined;
    this.#ahead = NO_BYTES;
    this.#askedEarly = false;
    if (unused > 0) ask("seek", [fd, -unused, SEEK.current]);
  }

  list(fd: number, count: number): FileReply {
    if (this.#listing?.fd !== fd) this.settle();
    this.#listing ??= { fd, size: 0, ahead: [] };
    const listing = this.#listing;
    if (listing.ahead.length === 0) {
      listing.size = Math.min(Math.max(2 * listing.size, count), AHEAD.entries);
      const reply = ask<FileReply>("list", [fd, listing.size]).message;
      if (!Array.isArray(reply)) return reply;
      listing.ahead = reply;
    }
    return listing.ahead.splice(0, count);
  }

  #serve(into: Uint8Array): number {
    const served = this.#ahead.subarray(0, into.length);
    into.set(served);
    this.#ahead = this.#ahead.subarray(served.length);
    return served.length;
  }
}

function askToRead(fd: number, length: number): void {
  send({ kind: "file", operation: "readAhead", args: [fd, length] });
}

import { AT_CURSOR, type FileReply, type FolderEntry, MAX_TRANSFER_BYTES, SEEK } from "../../../files/requests.js";
import { NO_BYTES } from "../../frame.js";
import { receive, send } from "./pipe.js";

const MAX_LIST_AHEAD = 1024;
const MIN_READ_AHEAD_BYTES = 16_384;
/** A pipe holds this much, so the parent can deliver it while the code is busy. */
const MAX_READ_AHEAD_BYTES = 131_072;

/**
 * Sends file requests to the parent. Python reads text 8 KiB at a time, and folders seven names at a time, so a run of
 * reads from one descriptor asks for more at once, and then for a file's next part early. Any other request first hands
 * back what was not used, so files stay live.
 */
export class ParentFiles {
  readonly #buffer = new Uint8Array(MAX_READ_AHEAD_BYTES);
  #streak: { readonly fd: number; size: number } | undefined;
  #ahead = NO_BYTES;
  #askedEarly = false;
  #listing: { readonly fd: number; size: number; ahead: FolderEntry[] } | undefined;

  request(operation: string, args: readonly unknown[], bytes?: Uint8Array): FileReply {
    if (operation === "list") return this.#list(...(args as [number, number]));
    this.settle();
    return ask(operation, args, bytes);
  }

  read(fd: number, position: number, into: Uint8Array): number {
    if (position !== AT_CURSOR || this.#streak?.fd !== fd) {
      this.settle();
      if (position === AT_CURSOR) this.#streak = { fd, size: MIN_READ_AHEAD_BYTES };
      return readDirectly(fd, position, into);
    }
    if (this.#ahead.length === 0) {
      if (!this.#askedEarly) {
        this.#streak.size = Math.min(2 * this.#streak.size, MAX_READ_AHEAD_BYTES);
        if (into.length > this.#streak.size) return readDirectly(fd, position, into);
        askToRead(fd, this.#streak.size, position);
      }
      const count = receive<number>(this.#buffer).message;
      this.#askedEarly = count === MAX_READ_AHEAD_BYTES && into.length <= count;
      if (this.#askedEarly) askToRead(fd, count, position);
      if (count <= 0) return count;
      this.#ahead = this.#buffer.subarray(0, count);
    }
    const served = this.#ahead.subarray(0, into.length);
    into.set(served);
    this.#ahead = this.#ahead.subarray(served.length);
    return served.length;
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

  #list(fd: number, count: number): FileReply {
    if (this.#listing?.fd !== fd) this.settle();
    this.#listing ??= { fd, size: 0, ahead: [] };
    const listing = this.#listing;
    if (listing.ahead.length === 0) {
      listing.size = Math.min(Math.max(2 * listing.size, count), MAX_LIST_AHEAD);
      const reply = ask("list", [fd, listing.size]);
      if (!Array.isArray(reply)) return reply;
      listing.ahead = reply;
    }
    return listing.ahead.splice(0, count);
  }
}

function ask(operation: string, args: readonly unknown[], bytes?: Uint8Array): FileReply {
  send({ kind: "file", operation, args }, bytes);
  return receive<FileReply>().message;
}

function askToRead(fd: number, length: number, position: number): void {
  send({ kind: "file", operation: "read", args: [fd, length, position] });
}

function readDirectly(fd: number, position: number, into: Uint8Array): number {
  askToRead(fd, Math.min(into.length, MAX_TRANSFER_BYTES), position);
  return receive<number>(into).message;
}

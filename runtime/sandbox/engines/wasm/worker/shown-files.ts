import {
  AT_CURSOR,
  type DeviceStatus,
  type FileReply,
  OPEN,
  type OpenReply,
  type Preview,
  SEEK,
} from "../../../files/requests.js";
import { opensToChange } from "../../../files/volume.js";
import type { Frame } from "../../frame.js";

/** The arguments of an `open`. */
export type Opening = readonly [at: number, path: string, flags: number];

export function opensToRead(args: readonly unknown[]): args is Opening {
  const [, path, flags] = args;
  return args.length === 3 && typeof path === "string" && Number.isSafeInteger(flags) && !opensToChange(Number(flags));
}

interface Shown extends Preview {
  /** Its place in the parent's reply. */
  readonly index: number;
  readonly bytes: Uint8Array;
}

/**
 * The files of one `openAhead`, of which the code may have one open at a time. Each is opened once, and in the order in
 * which the parent read them, so the code never sees an older state after a newer one. A method gives `undefined` for
 * what only the parent can answer.
 */
export class ShownFiles {
  /** How many of the files after the first have been opened. */
  used = 0;
  /** The descriptor that each file has in its turn. */
  readonly #fd: number;
  /** The descriptor of the folder from which the paths start. */
  readonly #at: number;
  readonly #folders: ReadonlyMap<unknown, DeviceStatus>;
  readonly #waiting: Shown[];
  #open: Shown | undefined;
  #flags: number;
  #position = 0;

  /** The first file is open from the start. */
  constructor([at, , flags]: Opening, { message, bytes }: Frame<OpenReply>) {
    this.#fd = message.fd;
    this.#at = at;
    this.#flags = flags;
    this.#folders = new Map(message.folders);
    let end = 0;
    this.#waiting = message.previews.map(({ path, status, entries, isWhole }, index) => {
      const start = end;
      if (isWhole && !entries) end += status.size;
      return { path, status, entries, isWhole, index, bytes: bytes.subarray(start, end) };
    });
    this.#open = this.#waiting.shift();
  }

  /** What the parent must be told of the file that is open. */
  get kept(): [index: number, flags: number, position: number] | undefined {
    return this.#open && [this.#open.index, this.#flags, this.#position];
  }

  answer(operation: string, args: readonly unknown[]): FileReply | undefined {
    const [fd, second, third] = args;
    if (operation === "open") return opensToRead(args) ? this.#openNext(...args) : undefined;
    if (operation === "status" && second !== "") {
      return fd === this.#at ? (this.#folders.get(second) ?? this.#skipTo(second)?.status) : undefined;
    }
    const open = this.#open;
    if (!open || fd !== this.#fd) return undefined;
    switch (operation) {
      case "status":
        return open.status;
      case "flags":
        return this.#flags;
      case "seek":
        return this.#seek(open, second, third);
      case "list":
        return this.#list(open, second);
      case "close":
        this.#open = undefined;
        return 0;
      default:
        return undefined;
    }
  }

  read(fd: number, position: number, into: Uint8Array): number | undefined {
    const open = this.#open;
    const start = position === AT_CURSOR ? this.#position : position;
    if (fd !== this.#fd || !open?.isWhole || open.entries || !isOffset(start)) return undefined;
    const served = open.bytes.subarray(start, start + into.length);
    into.set(served);
    if (position === AT_CURSOR) this.#position += served.length;
    return served.length;
  }

  #openNext(at: number, path: string, flags: number): number | undefined {
    if (this.#open || at !== this.#at || flags & OPEN.directory || !this.#skipTo(path)) return undefined;
    this.#open = this.#waiting.shift();
    this.#position = 0;
    this.#flags = flags;
    this.used++;
    return this.#fd;
  }

  #skipTo(path: unknown): Shown | undefined {
    const place = this.#waiting.findIndex((shown) => shown.path === path);
    if (place < 0) return undefined;
    if (place > 0) this.#waiting.splice(0, place);
    return this.#waiting[0];
  }

  #seek({ entries, status }: Shown, offset: unknown, whence: unknown): number | undefined {
    // A folder that is wound back is listed anew.
    if (entries || !Number.isSafeInteger(offset) || !Number.isSafeInteger(whence)) return undefined;
    const from = whence === SEEK.end ? status.size : whence === SEEK.current ? this.#position : 0;
    const position = from + Number(offset);
    if (!isOffset(position)) return undefined;
    this.#position = position;
    return position;
  }

  #list({ entries, isWhole }: Shown, count: unknown): FileReply | undefined {
    if (!entries || !isOffset(count) || (this.#position >= entries.length && !isWhole)) return undefined;
    const page = entries.slice(this.#position, this.#position + count);
    this.#position += page.length;
    return page;
  }
}

function isOffset(value: unknown): value is number {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}

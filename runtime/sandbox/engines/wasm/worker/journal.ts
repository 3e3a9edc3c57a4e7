// A call that waits in a host function has live WebAssembly frames, which no image can hold. But the interpreter is
// deterministic, so the image from before the call and a record of all that it has taken in bring it back to that place.

import { MAX_JOURNAL_BYTES } from "../protocol.js";

const LENGTH_BYTES = 4;
const NUMBER_BYTES = 8;
const CHECKSUM_BYTES = 4;

/** Each call of this worker records here in its turn. Memory that is new to a process costs more than the copy into it. */
let tape: Buffer | undefined;
let touchedBytes = 0;

/** The memory that journals have made this process hold. */
export function journalBytes(): number {
  return touchedBytes;
}

/** What one call has taken in between two pauses. Each entry is a number, or a length and its bytes. */
interface Part {
  readonly entries: Buffer;
  /** Of all that the code had said by the end of this part. */
  readonly checksum: number;
}

/** Gives a call's recorded inputs back in order, and once those have run out, records its new ones. */
export class Journal {
  readonly #zlib = process.getBuiltinModule("node:zlib");
  /** The next to replay comes last. */
  readonly #unread: Part[] = [];
  #readAt = 0;
  readonly #written: Buffer;
  #length = 0;
  /** It is negative once the journal is full, and nothing more is recorded. */
  #room = MAX_JOURNAL_BYTES;
  #checksum = 0;

  /** The parts are untrusted, and it throws for one that is damaged. */
  constructor(stored: readonly Uint8Array[]) {
    tape ??= Buffer.allocUnsafeSlow(MAX_JOURNAL_BYTES + CHECKSUM_BYTES);
    this.#written = tape;
    for (const part of stored.toReversed()) {
      const bytes = this.#zlib.brotliDecompressSync(part, { maxOutputLength: this.#room + CHECKSUM_BYTES });
      const entries = bytes.subarray(0, -CHECKSUM_BYTES);
      this.#unread.push({ entries, checksum: bytes.readUInt32LE(entries.length) });
      this.#room -= entries.length;
    }
  }

  get isReplaying(): boolean {
    return this.#unread.length > 0;
  }

  get isFull(): boolean {
    return this.#room < 0;
  }

  /** Takes note of something that the code has said, which a replay must say again. */
  note(said: string | Uint8Array): void {
    if (!this.isFull) this.#checksum = this.#zlib.crc32(said, this.#checksum);
  }

  /** The next input. `live` is called for it only once the replay is over. */
  input(live: () => Uint8Array): Uint8Array {
    const part = this.#unread.at(-1);
    if (!part) return this.#record(live());
    if (this.#readAt >= part.entries.length) throw diverged();
    const start = this.#readAt + LENGTH_BYTES;
    this.#readAt = start + part.entries.readUInt32LE(this.#readAt);
    return part.entries.subarray(start, this.#readAt);
  }

  /** The same, for an input that is a number. */
  number(live: () => number): number {
    const part = this.#unread.at(-1);
    if (part) {
      if (this.#readAt >= part.entries.length) throw diverged();
      this.#readAt += NUMBER_BYTES;
      return part.entries.readDoubleLE(this.#readAt - NUMBER_BYTES);
    }
    const value = live();
    if (this.#claim(NUMBER_BYTES)) this.#written.writeDoubleLE(value, this.#length - NUMBER_BYTES);
    return value;
  }

  /** Called before each exchange, which is where a part ends. It tells whether the replay has ended here. */
  reachesPause(): boolean {
    if (!this.isReplaying) return false;
    // A call that paused again before it had any answer has left an empty part.
    for (let part = this.#unread.at(-1); part; part = this.#unread.at(-1)) {
      if (this.#readAt < part.entries.length) return false;
      if (part.checksum !== this.#checksum) throw diverged();
      this.#unread.pop();
      this.#readAt = 0;
    }
    return true;
  }

  /** What has been recorded, as a part to store. */
  finish(): Uint8Array {
    const end = this.#written.writeUInt32LE(this.#checksum, this.#length);
    const params = { [this.#zlib.constants.BROTLI_PARAM_QUALITY]: 1 };
    return this.#zlib.brotliCompressSync(this.#written.subarray(0, end), { params });
  }

  #record(bytes: Uint8Array): Uint8Array {
    const start = this.#length;
    if (this.#claim(LENGTH_BYTES + bytes.length))
      this.#written.set(bytes, this.#written.writeUInt32LE(bytes.length, start));
    return bytes;
  }

  /** Takes room for an entry, and tells whether there was any. */
  #claim(bytes: number): boolean {
    this.#room -= bytes;
    if (this.isFull) return false;
    this.#length += bytes;
    touchedBytes = Math.max(touchedBytes, this.#length);
    return true;
  }
}

export function diverged(): Error {
  return new Error("its replay took another course");
}

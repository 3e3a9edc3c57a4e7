import { randomFillSync } from "node:crypto";
import type { FileReply } from "../../../files/requests.js";
import type { Journal } from "./journal.js";
import type { ParentFiles } from "./parent-files.js";
import { receive, send } from "./pipe.js";

const NEVER_SIGNALLED = new Int32Array(new SharedArrayBuffer(4));

/** Every input of a call that may differ from one run to the next, and every effect but its output. */
export interface Outside {
  /** The JSON that asks the guest to run code. */
  request(): Uint8Array;
  file(operation: string, args: string, bytes?: Uint8Array): string;
  read(fd: number, position: number, into: Uint8Array): number;
  exchange(bytes: Uint8Array, journalIsFull?: boolean): Uint8Array;
  wallClockMs(): number;
  monotonicMs(): number;
  sleep(ms: number): void;
  fillRandom(into: Uint8Array): void;
}

/** Unwinds the interpreter when the parent answers an exchange with a pause. */
const PAUSE = new Error("it has paused");

/** The parent and the machine. The session's monotonic clock is `monotonicMs` now, and again at `resetClock`. */
export class LiveOutside implements Outside {
  readonly #request: string;
  readonly #files: ParentFiles;
  readonly #startMs: number;
  #clockOffsetMs = 0;
  hasPaused = false;

  constructor(request: string, files: ParentFiles, monotonicMs: number) {
    this.#request = request;
    this.#files = files;
    this.#startMs = monotonicMs;
    this.resetClock();
  }

  resetClock(): void {
    this.#clockOffsetMs = this.#startMs - performance.now();
  }

  request(): Uint8Array {
    return Buffer.from(this.#request);
  }

  file(operation: string, args: string, bytes?: Uint8Array): string {
    const reply: FileReply = this.#usableFiles().request(operation, JSON.parse(args), bytes);
    return JSON.stringify(reply);
  }

  read(fd: number, position: number, into: Uint8Array): number {
    return this.#usableFiles().read(fd, position, into);
  }

  exchange(bytes: Uint8Array, journalIsFull?: boolean): Uint8Array {
    // A function may change a file that has been read ahead.
    this.#usableFiles().settle();
    send({ kind: "function", journalIsFull }, bytes);
    const answer = receive();
    this.hasPaused = answer.message === "pause";
    if (this.hasPaused) throw PAUSE;
    return answer.bytes;
  }

  wallClockMs(): number {
    return Date.now();
  }

  monotonicMs(): number {
    return this.#clockOffsetMs + performance.now();
  }

  sleep(ms: number): void {
    // Code that sleeps may be waiting for a file to change.
    this.#usableFiles().settle();
    Atomics.wait(NEVER_SIGNALLED, 0, 0, ms);
  }

  fillRandom(into: Uint8Array): void {
    randomFillSync(into);
  }

  /** A library's destructors may run while a pause unwinds, and must have no effect. */
  #usableFiles(): ParentFiles {
    if (this.hasPaused) throw PAUSE;
    return this.#files;
  }
}

/** Takes each input through the journal. During a replay nothing reaches `live`. `onReplayed` is called at its end. */
export function journalled(live: LiveOutside, journal: Journal, onReplayed: () => void): Outside {
  const input = (get: () => Uint8Array): Uint8Array => {
    if (live.hasPaused) throw PAUSE;
    return journal.input(get);
  };
  const number = (get: () => number): number => {
    if (live.hasPaused) throw PAUSE;
    return journal.number(get);
  };
  const [wallClockMs, monotonicMs] = [(): number => live.wallClockMs(), (): number => live.monotonicMs()];
  const fill = (into: Uint8Array): void => {
    const bytes = input(() => into);
    if (bytes !== into) into.set(bytes);
  };
  return {
    request: () => input(() => live.request()),
    file(operation, args, bytes) {
      journal.note(`${operation}${args}${bytes?.length}`);
      return (input(() => Buffer.from(live.file(operation, args, bytes))) as Buffer).toString();
    },
    read(fd, position, into) {
      const count = number(() => live.read(fd, position, into));
      if (count > 0) fill(into.subarray(0, count));
      return count;
    },
    exchange(bytes) {
      if (!live.hasPaused) journal.note(bytes);
      if (journal.reachesPause()) onReplayed();
      return input(() => live.exchange(bytes, journal.isFull));
    },
    wallClockMs: () => number(wallClockMs),
    monotonicMs: () => number(monotonicMs),
    sleep(ms) {
      if (!journal.isReplaying) live.sleep(ms);
    },
    fillRandom(into) {
      if (!journal.isReplaying) live.fillRandom(into);
      fill(into);
    },
  };
}

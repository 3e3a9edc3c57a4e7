import { StringDecoder } from "node:string_decoder";
import type { CapturedOutput } from "../../../engine.js";

const COUNTER_BYTES = 16;
const LIMIT = 0;

/** A call's stdout and stderr. They are in shared memory, so the main thread can report them while the code still spins. */
export class OutputBuffer {
  readonly shared: SharedArrayBuffer;
  readonly capacity: number;
  /** The limit, and then how much each stream was given, which stops at one past the limit. */
  readonly #counters: Uint32Array;

  constructor(shared: SharedArrayBuffer) {
    this.shared = shared;
    this.capacity = (shared.byteLength - COUNTER_BYTES) / 2;
    this.#counters = new Uint32Array(shared, 0, 3);
  }

  static withCapacity(bytes: number): OutputBuffer {
    return new OutputBuffer(new SharedArrayBuffer(COUNTER_BYTES + 2 * bytes));
  }

  reset(limit: number): void {
    this.#counters.set([limit, 0, 0]);
  }

  append(stream: 1 | 2, bytes: Uint8Array): void {
    const [limit, given] = [this.#count(LIMIT), this.#count(stream)];
    if (given < limit) this.#region(stream).set(bytes.subarray(0, limit - given), given);
    Atomics.store(this.#counters, stream, Math.min(given + bytes.length, limit + 1));
  }

  captured(): CapturedOutput {
    return {
      stdout: this.#text(1),
      stderr: this.#text(2),
      stdoutTruncated: this.#truncated(1),
      stderrTruncated: this.#truncated(2),
    };
  }

  #text(stream: 1 | 2): string {
    if (this.#count(stream) === 0) return "";
    const bytes = this.#region(stream).subarray(0, this.#count(stream));
    // A decoder holds back a character that the limit cut in two.
    return this.#truncated(stream) ? new StringDecoder().write(bytes) : bytes.toString();
  }

  #truncated(stream: 1 | 2): boolean {
    return this.#count(stream) > this.#count(LIMIT);
  }

  #count(index: number): number {
    return Atomics.load(this.#counters, index);
  }

  #region(stream: 1 | 2): Buffer {
    return Buffer.from(this.shared, COUNTER_BYTES + (stream - 1) * this.capacity, this.#count(LIMIT));
  }
}

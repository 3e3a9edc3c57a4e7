import type { Span } from "../../wasm/realm/interpreter.js";

export const PAGE_SHIFT = 12;
const PAGE_BYTES = 2 ** PAGE_SHIFT;
/** A mark also stands for this much of the next page, which spares most stores the adding of their offset. */
export const SPILL_BYTES = 128;
/** One for each page that a 32-bit address can name. */
const MARK_COUNT = 2 ** (32 - PAGE_SHIFT);

/** The marks lie at the top of the stack, which is no part of any base or image. */
export function marksAddress(stackEnd: number): number {
  return stackEnd - (stackEnd % PAGE_BYTES) - MARK_COUNT;
}

/**
 * Which pages of memory have been written. The build follows each of the interpreter's writes with a store of 1 in the
 * page's mark, and system calls use `add`.
 *
 * The marks are in the same memory, so code that has taken over the interpreter could erase them. But the write that
 * does so is then marked in its turn, and any write near the marks voids them all.
 */
export class WriteMarks {
  /** Where the stack must begin. The page between it and the marks is never used, since its writes could spill. */
  readonly stackTop: number;
  readonly #memory: WebAssembly.Memory;
  readonly #address: number;
  #marks: Uint8Array;
  #voided = false;

  constructor(memory: WebAssembly.Memory, stackEnd: number) {
    this.#memory = memory;
    this.#address = marksAddress(stackEnd);
    this.stackTop = this.#address - PAGE_BYTES;
    this.#marks = new Uint8Array();
  }

  /** Notes a write that is yet to be made. */
  add(start: number, length: number): void {
    if (start + length > this.stackTop && start < this.#address + MARK_COUNT) this.#voided = true;
    const marks = this.#current();
    for (let page = start >>> PAGE_SHIFT; page * PAGE_BYTES < start + length; page++) marks[page] = 1;
  }

  /** Gives what has been written, and erases the marks. It gives nothing if they are void. */
  take(): Span[] | undefined {
    const marks = this.#current();
    const own = marks.subarray(this.stackTop >>> PAGE_SHIFT, (this.#address + MARK_COUNT) >>> PAGE_SHIFT);
    const spans = this.#voided || own.includes(1) ? undefined : spansOf(marks);
    this.#voided = false;
    marks.fill(0);
    return spans;
  }

  /** A view has no length once memory has grown. */
  #current(): Uint8Array {
    if (this.#marks.length === 0) {
      const { buffer } = this.#memory;
      this.#marks = new Uint8Array(buffer, this.#address, buffer.byteLength / PAGE_BYTES);
    }
    return this.#marks;
  }
}

function spansOf(marks: Uint8Array): Span[] {
  const spans: Span[] = [];
  for (let first = marks.indexOf(1); first >= 0; ) {
    let next = first + 1;
    while (marks[next] === 1) next++;
    spans.push({ start: first * PAGE_BYTES, end: next * PAGE_BYTES + (next < marks.length ? SPILL_BYTES : 0) });
    first = marks.indexOf(1, next);
  }
  return spans;
}

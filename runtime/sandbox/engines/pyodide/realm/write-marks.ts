import type { Span } from "../../wasm/realm/interpreter.js";

export const PAGE_SHIFT = 12;
const PAGE_BYTES = 2 ** PAGE_SHIFT;
/** A mark also stands for this much of the next page, which spares most stores the adding of their offset. */
export const SPILL_BYTES = 128;
/** One for each page that a 32-bit address can name. */
const MARK_COUNT = 2 ** (32 - PAGE_SHIFT);
/** The global that the build adds to the interpreter, which is 1 once the marks cannot be trusted. */
export const VOIDED_GLOBAL = "adk_marks_voided";

/** The marks lie at the top of the stack, which is no part of any base or image. */
export function marksAddress(stackEnd: number): number {
  return stackEnd - (stackEnd % PAGE_BYTES) - MARK_COUNT;
}

/** The marks, and the page before them, whose writes could spill. No sound interpreter writes there. */
export function spanNearMarks(address: number): Span {
  return { start: address - PAGE_BYTES, end: address + MARK_COUNT };
}

/**
 * Which pages of memory have been written. The build follows each of the interpreter's writes with a store of 1 in the
 * page's mark, and system calls use `add`. A pointer that is often written through is marked when it is set instead.
 *
 * The marks are in the same memory, so code that has taken over the interpreter could erase them. But the write that
 * does so is then marked in its turn, and any write near the marks voids them all. A pointer that is set to an address
 * near them voids them through a global, which no write can reach.
 */
export class WriteMarks {
  readonly #memory: WebAssembly.Memory;
  readonly #address: number;
  readonly #near: Span;
  readonly #voided: WebAssembly.Global;
  #marks = new Uint8Array();

  constructor(memory: WebAssembly.Memory, stackEnd: number, voided: WebAssembly.Global) {
    this.#memory = memory;
    this.#address = marksAddress(stackEnd);
    this.#near = spanNearMarks(this.#address);
    this.#voided = voided;
  }

  /** Where the stack must begin, so that not even a pointer to its top is near the marks. */
  get stackTop(): number {
    return this.#near.start - SPILL_BYTES;
  }

  /** Notes a write that is yet to be made. */
  add(start: number, length: number): void {
    if (start + length > this.#near.start && start < this.#near.end) this.#voided.value = 1;
    const marks = this.#current();
    for (let page = start >>> PAGE_SHIFT; page * PAGE_BYTES < start + length; page++) marks[page] = 1;
  }

  /** Gives what may have been written, and erases the marks. It gives nothing if they are void. */
  take(): Span[] | undefined {
    const marks = this.#current();
    // A local is zero until it is set, and so is a pointer to the first page that nothing has marked.
    marks[0] = 1;
    const own = marks.subarray(this.#near.start >>> PAGE_SHIFT, this.#near.end >>> PAGE_SHIFT);
    const isVoid = this.#voided.value === 1 || own.includes(1);
    const spans = isVoid ? undefined : spansOf(marks.subarray(0, this.#memory.buffer.byteLength / PAGE_BYTES));
    this.#voided.value = 0;
    // A pointer may have named a page past the end of memory.
    marks.fill(0);
    return spans;
  }

  /** A view has no length once memory has grown. */
  #current(): Uint8Array {
    if (this.#marks.length === 0) this.#marks = new Uint8Array(this.#memory.buffer, this.#address, MARK_COUNT);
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

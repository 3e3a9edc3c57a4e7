import type { Cell } from "./cell.js";

const LEAST_ROOM_BYTES = 2 ** 30;
/** A sandbox with a high memory limit has room for this many sessions that reach it. */
const FULL_SESSIONS = 4;

/** Bounds the memory of one sandbox's cells whose sessions are saved. A session whose cell has ended is loaded from its pickles. */
export class IdleCells {
  readonly #roomBytes: number;
  /** Each with the memory that it holds. The least recently used comes first. */
  readonly #cells = new Map<Cell, number>();
  #bytes = 0;

  constructor(memoryBytes: number) {
    this.#roomBytes = Math.max(LEAST_ROOM_BYTES, FULL_SESSIONS * memoryBytes);
  }

  /** Ends the oldest of the other cells, until the rest fit. */
  add(latest: Cell): void {
    this.delete(latest);
    if (!latest.isAlive) return;
    this.#cells.set(latest, latest.heldBytes);
    this.#bytes += latest.heldBytes;
    for (const oldest of this.#cells.keys()) {
      if (this.#bytes <= this.#roomBytes || oldest === latest) break;
      this.delete(oldest);
      oldest.end();
    }
  }

  delete(cell: Cell): void {
    this.#bytes -= this.#cells.get(cell) ?? 0;
    this.#cells.delete(cell);
  }
}

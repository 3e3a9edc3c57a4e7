import { type Base, CHUNK_BYTES, ZERO_CHUNK } from "./base.js";

const MAX_SPARE_CHUNKS = 512;

/** Memory as it stood at some time, held as a copy of each chunk that then differed from the base. */
export class ChunkCopies {
  readonly #base: Base;
  readonly #copies = new Map<number, Buffer>();
  /** Switching between small sessions reuses these, and so makes no garbage. */
  readonly #spare: Buffer[] = [];

  constructor(base: Base) {
    this.#base = base;
  }

  get size(): number {
    return this.#copies.size;
  }

  indexes(): Iterable<number> {
    return this.#copies.keys();
  }

  has(index: number): boolean {
    return this.#copies.has(index);
  }

  get(index: number): Buffer {
    return this.#copies.get(index) ?? this.#base.chunks[index] ?? ZERO_CHUNK;
  }

  set(index: number, chunk: Buffer): void {
    const copy = this.#copies.get(index) ?? this.#spare.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES);
    copy.set(chunk);
    this.#copies.set(index, copy);
  }

  clear(): void {
    for (const copy of this.#copies.values()) if (this.#spare.length < MAX_SPARE_CHUNKS) this.#spare.push(copy);
    this.#copies.clear();
  }
}

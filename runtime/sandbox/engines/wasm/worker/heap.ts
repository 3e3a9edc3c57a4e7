import type { LayerFacts } from "../protocol.js";
import type { Interpreter } from "../realm/interpreter.js";
import { type Base, CHUNK_BYTES, chunkOf, instanceOf, ZERO_CHUNK } from "./base.js";
import { LayerReader, LayerWriter } from "./layer.js";

const CHUNK_WORDS = CHUNK_BYTES / 4;
/** Memory cannot shrink, and all of it is swept after each call. Past this much waste, a new instance is cheaper. */
const MAX_WASTE = 1.5;
/** Layers are merged once they cover the session's changed memory this many times over. */
const MAX_OVERLAP = 1.5;
const MAX_SPARE_CHUNKS = 512;

/** Moves an interpreter's memory between the base and sessions' images. */
export class Heap {
  readonly #base: Base;
  readonly #instantiate: () => Interpreter;
  readonly #initialBytes: number;
  readonly #maxWaste: number;
  #interpreter: Interpreter;
  /** Whether a session has run on this instance. */
  #used = false;
  #chunks: Buffer[] = [];
  /** The resident session as it was last saved: a copy of each chunk that differs from the base. */
  readonly #saved = new Map<number, Buffer>();
  /** The chunks in all of that session's layers together, repeats included. */
  #layeredChunks = 0;
  /** Switching between small sessions reuses these, and so makes no garbage. */
  readonly #spareChunks: Buffer[] = [];
  #heldBytes = 0;

  constructor(base: Base, instantiate: () => Interpreter) {
    this.#base = base;
    this.#instantiate = instantiate;
    this.#interpreter = this.#fromBase();
    this.#initialBytes = this.#interpreter.memory.byteLength;
    this.#maxWaste = this.#interpreter.allowsSpareMemory ? MAX_WASTE : 1;
  }

  get interpreter(): Interpreter {
    return this.#interpreter;
  }

  /** The most that sessions have held here. Memory that they have left is freed only at some later collection. */
  get heldBytes(): number {
    const grownBytes = this.#interpreter.memory.byteLength - this.#initialBytes;
    this.#heldBytes = Math.max(this.#heldBytes, grownBytes + this.#saved.size * CHUNK_BYTES);
    return this.#heldBytes;
  }

  /** Puts an image in place of the resident session. Memory must be as it was last saved or reset. */
  load(layers: Iterable<Uint8Array>, memoryLimit: number, expectedBytes = 0): void {
    const needed = Math.max(Math.min(expectedBytes, memoryLimit), this.#initialBytes);
    if (!this.#replaceUnlessReusable(Math.max(needed, Math.min(this.#maxWaste * needed, memoryLimit)))) {
      for (const index of this.#saved.keys()) this.#memoryChunks()[index]?.set(this.#baseChunk(index));
    }
    this.#forgetSession();
    this.#used = true;

    const touched = new Set<number>();
    for (const reader of LayerReader.ofImage(layers, memoryLimit)) {
      this.#interpreter.growTo(reader.memoryBytes);
      const words = new Int32Array(this.#interpreter.memory);
      const covered = new Set<number>();
      let latest = -1;
      reader.applyTo(words, (start, count) => {
        for (let index = Math.floor(start / CHUNK_WORDS); index * CHUNK_WORDS < start + count; index++) {
          // Most runs lie in the same chunk as the one before.
          if (index !== latest) covered.add(index);
          latest = index;
        }
      });
      this.#layeredChunks += covered.size;
      for (const index of covered) touched.add(index);
    }
    for (const index of touched) this.#remember(index);
  }

  /** Describes what has changed since the last save; or since the base, once the layers have piled up. */
  save(layerBytes: number, emit: (layer: Uint8Array, facts: LayerFacts) => void): void {
    const chunks = this.#memoryChunks();
    const changed: number[] = [];
    chunks.forEach((chunk, index) => {
      if (!chunk.equals(this.#savedChunk(index)) && this.#differsOutsideStack(chunk, index)) changed.push(index);
    });
    this.#layeredChunks += changed.length;
    const touched = new Set([...this.#saved.keys(), ...changed]);
    const whole = this.#layeredChunks > MAX_OVERLAP * touched.size;
    if (whole) this.#layeredChunks = touched.size;

    const written = whole ? [...touched] : changed;
    const heapChunks = Math.ceil(this.#interpreter.heapEnd / CHUNK_BYTES);
    const memoryBytes = CHUNK_BYTES * written.reduce((end, index) => Math.max(end, index + 1), heapChunks);
    const writer = new LayerWriter();
    for (const index of written) {
      if (writer.byteLength >= layerBytes) emit(writer.finish(memoryBytes), { whole, more: true, memoryBytes });
      const before = whole ? this.#baseChunk(index) : this.#savedChunk(index);
      writer.addChanges(index * CHUNK_WORDS, wordsOf(before), wordsOf(chunks[index] as Buffer));
    }
    for (const index of changed) this.#remember(index);
    emit(writer.finish(memoryBytes), { whole, more: false, memoryBytes });
  }

  /** Returns every byte to the base, whatever the last call did: the stack and unused memory too. */
  reset(): void {
    this.#forgetSession();
    if (this.#replaceUnlessReusable(this.#maxWaste * this.#initialBytes)) return;
    this.#memoryChunks().forEach((chunk, index) => {
      // Copying is quicker than comparing. Zero chunks are only read, so that unused pages take no memory.
      const original = this.#base.chunks[index];
      if (original) chunk.set(original);
      else if (!chunk.equals(ZERO_CHUNK)) chunk.fill(0);
    });
  }

  /** Wipes the part of a chunk that is stack, which is no part of an image. */
  #differsOutsideStack(chunk: Buffer, index: number): boolean {
    const { stack } = this.#interpreter;
    const start = Math.max(stack.start - index * CHUNK_BYTES, 0);
    const end = Math.min(stack.end - index * CHUNK_BYTES, CHUNK_BYTES);
    if (start >= end) return true;
    return !chunk.fill(0, start, end).equals(this.#savedChunk(index));
  }

  #replaceUnlessReusable(bytes: number): boolean {
    const tainted = this.#used && this.#interpreter.keepsState;
    if (!tainted && this.#interpreter.memory.byteLength <= bytes) return false;
    this.#interpreter = this.#fromBase();
    return true;
  }

  #fromBase(): Interpreter {
    this.#used = false;
    return instanceOf(this.#base, this.#instantiate());
  }

  #memoryChunks(): Buffer[] {
    const { memory } = this.#interpreter;
    if (this.#chunks[0]?.buffer !== memory) {
      const bytes = Buffer.from(memory);
      this.#chunks = Array.from({ length: bytes.length / CHUNK_BYTES }, (_, index) => chunkOf(bytes, index));
    }
    return this.#chunks;
  }

  #remember(index: number): void {
    const copy = this.#saved.get(index) ?? this.#spareChunks.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES);
    copy.set(this.#memoryChunks()[index] as Buffer);
    this.#saved.set(index, copy);
  }

  #forgetSession(): void {
    for (const copy of this.#saved.values())
      if (this.#spareChunks.length < MAX_SPARE_CHUNKS) this.#spareChunks.push(copy);
    this.#saved.clear();
    this.#layeredChunks = 0;
  }

  #savedChunk(index: number): Buffer {
    return this.#saved.get(index) ?? this.#baseChunk(index);
  }

  #baseChunk(index: number): Buffer {
    return this.#base.chunks[index] ?? ZERO_CHUNK;
  }
}

function wordsOf(chunk: Buffer): Int32Array {
  return new Int32Array(chunk.buffer, chunk.byteOffset, CHUNK_WORDS);
}

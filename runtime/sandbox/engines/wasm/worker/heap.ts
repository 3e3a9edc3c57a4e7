import type { LayerFacts } from "../protocol.js";
import type { Interpreter } from "../realm/interpreter.js";
import { type Base, CHUNK_BYTES, instanceOf, ZERO_CHUNK } from "./base.js";
import { ChunkCopies } from "./chunk-copies.js";
import { LayerReader, LayerWriter, SMALL_LAYER_BYTES } from "./layer.js";

const CHUNK_WORDS = CHUNK_BYTES / 4;
/** Memory cannot shrink. Once an instance has this many times what its calls need, a new one takes its place. */
const MAX_WASTE = 1.5;
/** Layers are merged once they cover the session's changed memory this many times over. */
const MAX_OVERLAP = 1.5;
/** Each save reads the top layer's chunks again, so one that covers more than this is settled. */
const MAX_TOP_CHUNKS = 256;

/**
 * Moves an interpreter's memory between the base and sessions' images.
 *
 * The resident session's image is its settled layers, and perhaps a top layer. Small saves replace the top layer, so
 * that a large session is not rewritten to merge them.
 */
export class Heap {
  readonly #base: Base;
  readonly #instantiate: () => Interpreter;
  readonly #initialBytes: number;
  #interpreter: Interpreter;
  /** Whether a session has run on this instance. */
  #used = false;
  /** Views of memory, by index. */
  #chunks = new Map<number, Buffer>();
  /** The resident session as its settled layers describe it. */
  readonly #settled: ChunkCopies;
  #settledLayers = 0;
  /** The chunks in all of those layers together, repeats included. */
  #layeredChunks = 0;
  /** The chunks that have changed since, which the top layer covers. */
  readonly #top = new Set<number>();
  #lastCallBytes = 0;
  #heldBytes = 0;

  constructor(base: Base, instantiate: () => Interpreter) {
    this.#base = base;
    this.#instantiate = instantiate;
    this.#settled = new ChunkCopies(base);
    this.#interpreter = this.#fromBase();
    this.#initialBytes = this.#interpreter.memory.byteLength;
  }

  get interpreter(): Interpreter {
    return this.#interpreter;
  }

  /** The most that sessions have held here. Memory that they have left is freed only at some later collection. */
  get heldBytes(): number {
    const grownBytes = this.#interpreter.memory.byteLength - this.#initialBytes;
    this.#heldBytes = Math.max(this.#heldBytes, grownBytes + this.#settled.size * CHUNK_BYTES);
    return this.#heldBytes;
  }

  /** Puts an image in place of the resident session. Memory must be as it was last saved or reset. */
  load(layers: Iterable<Uint8Array>, memoryLimit: number, expectedBytes = 0): void {
    const needed = Math.max(Math.min(expectedBytes, memoryLimit), this.#initialBytes);
    if (!this.#replaceUnlessReusable(needed, memoryLimit)) this.#restore(this.#sessionChunks());
    this.#forgetSession();
    this.#used = true;

    const touched = new Set<number>();
    try {
      for (const reader of LayerReader.ofImage(layers, memoryLimit)) this.#apply(reader, touched);
    } finally {
      // A damaged layer may be half applied, and the reset that follows must know of it.
      for (const index of touched) this.#settled.set(index, this.#chunk(index));
    }
  }

  /** Describes what has changed since the settled layers; or since the base, once those have piled up. */
  save(layerBytes: number, emit: (layer: Uint8Array, facts: LayerFacts) => void): void {
    const heapChunks = Math.ceil(this.#interpreter.heapEnd / CHUNK_BYTES);
    const top = this.#top;
    for (const index of this.#writtenChunks()) if (this.#hasChanged(index)) top.add(index);
    const touchedCount = [...top].filter((index) => !this.#settled.has(index)).length + this.#settled.size;
    const whole = this.#layeredChunks + top.size > MAX_OVERLAP * touchedCount;
    const written = [...(whole ? this.#sessionChunks() : top)];
    const keptLayers = whole ? 0 : this.#settledLayers;

    const memoryBytes = CHUNK_BYTES * written.reduce((end, index) => Math.max(end, index + 1), heapChunks);
    const writer = new LayerWriter();
    let layerCount = 1;
    for (const index of written) {
      if (writer.byteLength >= layerBytes) {
        emit(writer.finish(memoryBytes), { keptLayers, more: true, memoryBytes });
        layerCount++;
      }
      const before = whole ? (this.#base.chunks[index] ?? ZERO_CHUNK) : this.#settled.get(index);
      writer.addChanges(index * CHUNK_WORDS, wordsOf(before), wordsOf(this.#chunk(index)));
    }
    if (whole || layerCount > 1 || writer.byteLength > SMALL_LAYER_BYTES || top.size > MAX_TOP_CHUNKS) {
      for (const index of top) this.#settled.set(index, this.#chunk(index));
      top.clear();
      this.#settledLayers = keptLayers + layerCount;
      this.#layeredChunks = written.length + (whole ? 0 : this.#layeredChunks);
    }
    this.#lastCallBytes = 0;
    emit(writer.finish(memoryBytes), { keptLayers, more: false, memoryBytes });
  }

  /** Returns every byte to the base, whatever the last call did: the stack and unused memory too. */
  reset(): void {
    this.#lastCallBytes = this.#interpreter.heapEnd;
    if (!this.#replaceUnlessReusable(this.#initialBytes, Number.POSITIVE_INFINITY)) {
      this.#restore(this.#writtenChunks());
      this.#restore(this.#sessionChunks());
    }
    this.#forgetSession();
  }

  #apply(reader: LayerReader, touched: Set<number>): void {
    this.#interpreter.growTo(reader.memoryBytes);
    const covered = new Set<number>();
    let latest = -1;
    reader.applyTo(new Int32Array(this.#interpreter.memory), (start, count) => {
      for (let index = Math.floor(start / CHUNK_WORDS); index * CHUNK_WORDS < start + count; index++) {
        // Most runs lie in the same chunk as the one before.
        if (index === latest) continue;
        covered.add(index);
        touched.add(index);
        latest = index;
      }
    });
    this.#layeredChunks += covered.size;
    this.#settledLayers++;
  }

  /** Those that the interpreter may have written since it was last asked. */
  #writtenChunks(): number[] {
    const interpreter = this.#interpreter;
    const indexes: number[] = [];
    let next = 0;
    for (const { start, end } of interpreter.takeWrites?.() ?? [{ start: 0, end: interpreter.memory.byteLength }]) {
      for (next = Math.max(next, Math.floor(start / CHUNK_BYTES)); next * CHUNK_BYTES < end; next++) indexes.push(next);
    }
    return indexes;
  }

  /** Those in which the resident session's image may differ from the base. */
  #sessionChunks(): Set<number> {
    return new Set([...this.#settled.indexes(), ...this.#top]);
  }

  #restore(indexes: Iterable<number>): void {
    for (const index of indexes) {
      // Copying is quicker than comparing. Zero chunks are only read, so that unused pages take no memory.
      const [chunk, original] = [this.#chunk(index), this.#base.chunks[index]];
      if (original) chunk.set(original);
      else if (!chunk.equals(ZERO_CHUNK)) chunk.fill(0);
    }
  }

  /** It also wipes the part of the chunk that is stack, which is no part of an image. */
  #hasChanged(index: number): boolean {
    const [chunk, settled] = [this.#chunk(index), this.#settled.get(index)];
    if (chunk.equals(settled)) return false;
    const { stack } = this.#interpreter;
    const start = Math.max(stack.start - index * CHUNK_BYTES, 0);
    const end = Math.min(stack.end - index * CHUNK_BYTES, CHUNK_BYTES);
    return start >= end || !chunk.fill(0, start, end).equals(settled);
  }

  /** Fresh memory is slow to touch, and one large call is often followed by another, so the last call's need counts. */
  #replaceUnlessReusable(neededBytes: number, memoryLimit: number): boolean {
    const { keepsState, allowsSpareMemory, memory } = this.#interpreter;
    const spareBytes = Math.min(MAX_WASTE * Math.max(neededBytes, this.#lastCallBytes), memoryLimit);
    const fits = memory.byteLength <= Math.max(neededBytes, allowsSpareMemory ? spareBytes : 0);
    if (fits && !(this.#used && keepsState)) return false;
    this.#interpreter = this.#fromBase();
    return true;
  }

  #fromBase(): Interpreter {
    this.#used = false;
    this.#chunks = new Map();
    return instanceOf(this.#base, this.#instantiate());
  }

  #forgetSession(): void {
    this.#settled.clear();
    this.#top.clear();
    this.#settledLayers = 0;
    this.#layeredChunks = 0;
  }

  #chunk(index: number): Buffer {
    const known = this.#chunks.get(index);
    // A view has no length once memory has grown.
    if (known?.length) return known;
    const view = Buffer.from(this.#interpreter.memory, index * CHUNK_BYTES, CHUNK_BYTES);
    this.#chunks.set(index, view);
    return view;
  }
}

function wordsOf(chunk: Buffer): Int32Array {
  return new Int32Array(chunk.buffer, chunk.byteOffset, CHUNK_WORDS);
}

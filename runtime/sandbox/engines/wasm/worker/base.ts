import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { BaseManifest } from "../protocol.js";
import type { Interpreter } from "../realm/interpreter.js";

/** Memory is compared and restored in chunks of this size. */
export const CHUNK_BYTES = 16_384;
export const ZERO_CHUNK = Buffer.alloc(CHUNK_BYTES);

/** The memory of a booted interpreter, from which every session starts. */
export interface Base<Manifest extends BaseManifest = BaseManifest> {
  readonly manifest: Manifest;
  /** By index. A chunk that is missing is zero. */
  readonly chunks: readonly (Buffer | undefined)[];
}

export function readBase<Manifest extends BaseManifest>(folder: string): Base<Manifest> {
  const manifest: Manifest = JSON.parse(readFileSync(join(folder, "base.json"), "utf8"));
  const stored = readFileSync(join(folder, "base.bin"));
  const chunks = new Array<Buffer | undefined>(Math.ceil(manifest.heapEnd / CHUNK_BYTES)).fill(undefined);
  for (const [place, index] of manifest.chunks.entries()) chunks[index] = chunkOf(stored, place);
  return { manifest, chunks };
}

/** Writes the base into a new interpreter. */
export function instanceOf<Own extends Interpreter>(base: Base, interpreter: Own): Own {
  interpreter.growTo(base.chunks.length * CHUNK_BYTES);
  const memory = Buffer.from(interpreter.memory);
  for (const [index, chunk] of base.chunks.entries()) {
    // Below the stack, a chunk that is zero in the base may hold the module's initial data.
    if (chunk || index * CHUNK_BYTES < interpreter.stack.start) memory.set(chunk ?? ZERO_CHUNK, index * CHUNK_BYTES);
  }
  return interpreter;
}

export function chunkOf(memory: Buffer, index: number): Buffer {
  return memory.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
}

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { BaseManifest } from "../protocol.js";

/** Memory is compared and restored in chunks of this size. */
export const CHUNK_BYTES = 16_384;
export const ZERO_CHUNK = Buffer.alloc(CHUNK_BYTES);

/** The memory of a booted interpreter, from which every session starts. */
export interface Base {
  readonly manifest: BaseManifest;
  /** By index. A chunk that is missing is zero. */
  readonly chunks: readonly (Buffer | undefined)[];
}

export function readBase(folder: string): Base {
  const manifest: BaseManifest = JSON.parse(readFileSync(join(folder, "base.json"), "utf8"));
  const stored = readFileSync(join(folder, "base.bin"));
  const chunks = new Array<Buffer | undefined>(Math.ceil(manifest.heapEnd / CHUNK_BYTES)).fill(undefined);
  for (const [place, index] of manifest.chunks.entries()) chunks[index] = chunkOf(stored, place);
  return { manifest, chunks };
}

export function chunkOf(memory: Buffer, index: number): Buffer {
  return memory.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
}

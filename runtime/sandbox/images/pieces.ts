// Moves an image's pieces to and from the plain arrays that a store takes, without holding up the event loop.

import { crc32 } from "node:zlib";
import { pacing } from "../memory/pacing.js";
import { PagedBytes } from "../memory/paged-bytes.js";
import { PAGE_BYTES } from "../memory/swap-file.js";

/** A piece never changes, so its checksum is computed once. */
const checksums = new WeakMap<PagedBytes, number>();

export function sizeOf(pieces: Iterable<PagedBytes>): number {
  return [...pieces].reduce((total, { size }) => total + size, 0);
}

/** For a large piece, await `computeChecksums` first. */
export function checksumOf(piece: PagedBytes): number {
  let checksum = checksums.get(piece);
  if (checksum !== undefined) return checksum;
  checksum = 0;
  for (const chunk of piece.chunks()) checksum = crc32(chunk, checksum);
  checksums.set(piece, checksum);
  return checksum;
}

export async function computeChecksums(pieces: readonly PagedBytes[]): Promise<void> {
  const pause = pacing();
  for (const piece of pieces.filter((candidate) => !checksums.has(candidate))) {
    let checksum = 0;
    for (const chunk of piece.chunks()) {
      checksum = crc32(chunk, checksum);
      await pause(chunk.length);
    }
    checksums.set(piece, checksum);
  }
}

export async function arraysOf(pieces: readonly PagedBytes[]): Promise<Uint8Array[]> {
  const pause = pacing();
  const arrays: Uint8Array[] = [];
  for (const piece of pieces) {
    const array = new Uint8Array(piece.size);
    let filled = 0;
    for (const chunk of piece.chunks()) {
      array.set(chunk, filled);
      filled += chunk.length;
      await pause(chunk.length);
    }
    arrays.push(array);
  }
  return arrays;
}

export async function piecesFrom(arrays: readonly Uint8Array[]): Promise<PagedBytes[]> {
  const pause = pacing();
  const pieces: PagedBytes[] = [];
  for (const array of arrays) {
    const piece = new PagedBytes();
    let checksum = 0;
    while (piece.size < array.length) {
      const chunk = array.subarray(piece.size, piece.size + PAGE_BYTES);
      checksum = crc32(chunk, checksum);
      piece.write(piece.size, chunk);
      await pause(chunk.length);
    }
    checksums.set(piece, checksum);
    pieces.push(piece);
  }
  return pieces;
}

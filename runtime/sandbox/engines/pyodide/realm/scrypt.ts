import { ERRNO } from "../../../files/errno.js";

/** The guest's `hashes.py` reads from this descriptor, which no file can have, to have its buffer mixed in place. */
export const SCRYPT_FD = 1003;

const HEADER_WORDS = 2;
const SALSA_WORDS = 16;
/** The words of each quarter-round of a Salsa20 double round: four columns, and then four rows. */
const QUARTER_ROUNDS = [
  [0, 4, 8, 12],
  [5, 9, 13, 1],
  [10, 14, 2, 6],
  [15, 3, 7, 11],
  [0, 1, 2, 3],
  [5, 6, 7, 4],
  [10, 11, 8, 9],
  [15, 12, 13, 14],
] as const;

/**
 * The ROMix of RFC 7914, which would take Python a minute. The buffer holds N and r, the block to mix, and room for
 * N + 1 more blocks. It is Python's own memory, so the call's limits on memory and time both hold.
 * Gives the buffer's length, or a negative error number.
 */
export function mixForScrypt(buffer: Uint8Array): number {
  if (buffer.byteOffset % 4 !== 0) return -ERRNO.EINVAL;
  const words = new Int32Array(buffer.buffer, buffer.byteOffset, buffer.length >>> 2);
  const [cost = 0, blockFactor = 0] = words;
  const size = 2 * blockFactor * SALSA_WORDS;
  if (cost < 1 || size < 1 || words.length !== HEADER_WORDS + (cost + 2) * size) return -ERRNO.EINVAL;

  const blockAt = (index: number): Int32Array =>
    words.subarray(HEADER_WORDS + index * size, HEADER_WORDS + (index + 1) * size);
  const [block, mixed] = [blockAt(0), blockAt(cost + 1)];
  for (let index = 1; index <= cost; index++) {
    blockAt(index).set(block);
    mixBlock(blockAt(index), block);
  }
  for (let round = 0; round < cost; round++) {
    const earlier = blockAt(1 + (wordOf(block, size - SALSA_WORDS) & (cost - 1)));
    for (let at = 0; at < size; at++) mixed[at] = wordOf(block, at) ^ wordOf(earlier, at);
    mixBlock(mixed, block);
  }
  return buffer.length;
}

const state = new Int32Array(SALSA_WORDS);
const scrambled = new Int32Array(SALSA_WORDS);

/** BlockMix, with Salsa20/8. The even parts go to the first half of `into`, and the odd parts to the second. */
function mixBlock(block: Int32Array, into: Int32Array): void {
  state.set(block.subarray(-SALSA_WORDS));
  for (let part = 0; part * SALSA_WORDS < block.length; part++) {
    for (let at = 0; at < SALSA_WORDS; at++) state[at] = wordOf(state, at) ^ wordOf(block, part * SALSA_WORDS + at);
    scrambled.set(state);
    for (let round = 0; round < 8; round += 2) for (const places of QUARTER_ROUNDS) quarterRound(scrambled, places);
    for (let at = 0; at < SALSA_WORDS; at++) state[at] = wordOf(state, at) + wordOf(scrambled, at);
    into.set(state, (part >> 1) * SALSA_WORDS + (part & 1) * (block.length / 2));
  }
}

function quarterRound(words: Int32Array, places: readonly [number, number, number, number]): void {
  stir(words, places[1], places[0], places[3], 7);
  stir(words, places[2], places[1], places[0], 9);
  stir(words, places[3], places[2], places[1], 13);
  stir(words, places[0], places[3], places[2], 18);
}

function stir(words: Int32Array, target: number, first: number, second: number, rotation: number): void {
  const sum = (wordOf(words, first) + wordOf(words, second)) | 0;
  words[target] = wordOf(words, target) ^ ((sum << rotation) | (sum >>> (32 - rotation)));
}

function wordOf(words: Int32Array, index: number): number {
  return words[index] as number;
}

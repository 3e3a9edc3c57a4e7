// A layer is a list of changes to memory: the size that memory needs, then runs of (word address, count, words).

/** A larger layer is compressed. */
export const SMALL_LAYER_BYTES = 65_536;
/** Starting a run costs two words, so a shorter gap is cheaper to carry along. */
const MAX_GAP_WORDS = 2;

export class LayerWriter {
  #words = new Int32Array(16_384);
  #length = 1;

  get byteLength(): number {
    return 4 * this.#length;
  }

  /** Records where `now` differs from `before`. Both begin at the word address `start`. */
  addChanges(start: number, before: Int32Array, now: Int32Array): void {
    this.#reserve(now.length + 2);
    const words = this.#words;
    let length = this.#length;
    for (let index = nextChange(before, now, 0); index < now.length; index = nextChange(before, now, index)) {
      let last = index;
      for (let next = index + 1; next < now.length && next <= last + 1 + MAX_GAP_WORDS; next++) {
        if (now[next] !== before[next]) last = next;
      }
      words[length++] = start + index;
      words[length++] = last + 1 - index;
      for (; index <= last; index++) words[length++] = now[index] as number;
    }
    this.#length = length;
  }

  /** Gives the layer, whose last byte says whether the rest is compressed, and begins a new one. */
  finish(memoryBytes: number): Uint8Array {
    this.#words[0] = memoryBytes / 4;
    const raw = new Uint8Array(this.#words.buffer, 0, this.byteLength);
    this.#length = 1;
    if (raw.length <= SMALL_LAYER_BYTES) return Buffer.concat([raw, Uint8Array.of(0)]);
    const { brotliCompressSync, constants } = process.getBuiltinModule("node:zlib");
    const params = { [constants.BROTLI_PARAM_QUALITY]: 1 };
    return Buffer.concat([brotliCompressSync(raw, { params, chunkSize: 2 ** 18 }), Uint8Array.of(1)]);
  }

  #reserve(count: number): void {
    if (this.#length + count <= this.#words.length) return;
    const larger = new Int32Array(2 * (this.#length + count));
    larger.set(this.#words);
    this.#words = larger;
  }
}

/** Most of a changed chunk is unchanged, and V8 passes over it much sooner when the loop is unrolled. */
function nextChange(before: Int32Array, now: Int32Array, from: number): number {
  const { length } = now;
  let at = from;
  while (
    at + 8 <= length &&
    now[at] === before[at] &&
    now[at + 1] === before[at + 1] &&
    now[at + 2] === before[at + 2] &&
    now[at + 3] === before[at + 3] &&
    now[at + 4] === before[at + 4] &&
    now[at + 5] === before[at + 5] &&
    now[at + 6] === before[at + 6] &&
    now[at + 7] === before[at + 7]
  ) {
    at += 8;
  }
  while (at < length && now[at] === before[at]) at++;
  return at;
}

/** A stored layer is untrusted: it can describe any memory up to the limit, and do nothing else. */
export class LayerReader {
  readonly memoryBytes: number;
  readonly #words: Int32Array;

  /** An image's layers share one allowance. They are merged long before they cover its memory twice. */
  static *ofImage(layers: Iterable<Uint8Array>, memoryLimit: number): Generator<LayerReader> {
    let allowance = 2 * memoryLimit;
    for (const layer of layers) {
      const reader = new LayerReader(layer, memoryLimit, allowance);
      allowance -= reader.#words.byteLength;
      if (allowance <= 0) throw damaged();
      yield reader;
    }
  }

  constructor(layer: Uint8Array, memoryLimit: number, maxBytes = 2 * memoryLimit) {
    const body = layer.subarray(0, -1);
    const options = { maxOutputLength: Math.min(maxBytes, 2 ** 32), chunkSize: 2 ** 18 };
    const raw = layer.at(-1) === 1 ? process.getBuiltinModule("node:zlib").brotliDecompressSync(body, options) : body;
    const aligned = raw.byteOffset % 4 === 0 ? raw : new Uint8Array(raw);
    this.#words = new Int32Array(aligned.buffer, aligned.byteOffset, aligned.length >>> 2);
    this.memoryBytes = 4 * (this.#words[0] ?? -1);
    if (this.memoryBytes < 0 || this.memoryBytes > memoryLimit) throw damaged();
  }

  applyTo(memory: Int32Array, onRun: (start: number, count: number) => void): void {
    const words = this.#words;
    for (let index = 1; index < words.length; ) {
      const start = words[index++] ?? -1;
      const count = words[index++] ?? 0;
      if (start < 0 || count < 1 || start + count > memory.length || index + count > words.length) throw damaged();
      onRun(start, count);
      for (let offset = 0; offset < count; offset++) memory[start + offset] = words[index++] as number;
    }
  }
}

function damaged(): Error {
  return new Error("its saved image is damaged");
}

/** Reads WebAssembly's binary format. It throws at the end of its bytes. */
export class BinaryReader {
  readonly #bytes: Uint8Array;
  #offset = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get done(): boolean {
    return this.#offset >= this.#bytes.length;
  }

  get offset(): number {
    return this.#offset;
  }

  byte(): number {
    const byte = this.#bytes[this.#offset++];
    if (byte === undefined) throw new Error("it ends too soon");
    return byte;
  }

  /** An unsigned LEB128 number. It also passes over a signed one. */
  number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  skip(count: number): void {
    this.#offset += count;
  }

  /** The bytes that follow their own length. */
  sized(): Uint8Array {
    const length = this.number();
    this.skip(length);
    return this.#bytes.subarray(this.#offset - length, this.#offset);
  }

  text(): string {
    return Buffer.from(this.sized()).toString();
  }

  list<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    for (let left = this.number(); left > 0; left--) items.push(read());
    return items;
  }

  /** The rest of the bytes, as the sections of a module or the subsections of a custom section. */
  *sections(): Generator<[id: number, content: BinaryReader]> {
    while (!this.done) yield [this.byte(), new BinaryReader(this.sized())];
  }
}

import { decodeFileName, encodeFileName } from "../../../../values/file-name.js";
import { errnoError } from "../../../files/errno.js";

export const WASM_PAGE_BYTES = 65_536;

/** The interpreter's memory, as system calls see it. Every access is checked against its bounds. */
export class AddressSpace<Api extends { readonly memory: WebAssembly.Memory }> {
  readonly api: () => Api;
  readonly #onWrite: ((start: number, length: number) => void) | undefined;
  #view = new DataView(new ArrayBuffer(0));

  /**
   * Imports are made before the instance that they serve, so its exports are asked for late. `onWrite` is told of all
   * that may be written through here.
   */
  constructor(api: () => Api, onWrite?: (start: number, length: number) => void) {
    this.api = api;
    this.#onWrite = onWrite;
  }

  get view(): Pick<DataView, Extract<keyof DataView, `get${string}`>> {
    return this.#wholeView();
  }

  bytes(address: number, length: number): Uint8Array {
    const bytes = new Uint8Array(this.api().memory.buffer, address >>> 0, length >>> 0);
    this.#onWrite?.(address >>> 0, length >>> 0);
    return bytes;
  }

  word(address: number): number {
    return this.view.getInt32(address >>> 0, true);
  }

  long(address: number): number {
    return Number(this.view.getBigInt64(address >>> 0, true));
  }

  setShort(address: number, value: number): void {
    this.#viewToWrite(address, 2).setInt16(address >>> 0, value, true);
  }

  setWords(address: number, ...words: number[]): void {
    const view = this.#viewToWrite(address, 4 * words.length);
    for (const [index, word] of words.entries()) view.setInt32((address >>> 0) + 4 * index, word, true);
  }

  setLong(address: number, value: number | bigint): void {
    this.#viewToWrite(address, 8).setBigInt64(address >>> 0, BigInt(value), true);
  }

  /** Writes a time as WASI does, in nanoseconds. */
  setTime(address: number, timeMs: number): void {
    this.setLong(address, BigInt(Math.round(timeMs * 1000)) * 1000n);
  }

  growTo(bytes: number): void {
    const { memory } = this.api();
    const missing = bytes - memory.buffer.byteLength;
    if (missing > 0) memory.grow(Math.ceil(missing / WASM_PAGE_BYTES));
  }

  /** Reads a C string that names a file or a symbol. */
  path(address: number): string {
    const { view } = this;
    for (let length = 0; length < 4096; length++) {
      if (view.getUint8((address >>> 0) + length) === 0) return decodeFileName(this.bytes(address, length));
    }
    throw errnoError("ENAMETOOLONG");
  }

  #viewToWrite(address: number, length: number): DataView {
    this.#onWrite?.(address >>> 0, length);
    return this.#wholeView();
  }

  #wholeView(): DataView {
    const { buffer } = this.api().memory;
    if (this.#view.buffer !== buffer) this.#view = new DataView(buffer);
    return this.#view;
  }
}

/** The bytes of a C string, with its terminator. */
export function cString(text: string): Uint8Array {
  const ascii = new Uint8Array(text.length + 1);
  let length = 0;
  for (; text.charCodeAt(length) < 128; length++) ascii[length] = text.charCodeAt(length);
  return length === text.length ? ascii : new Uint8Array(encodeFileName(`${text}\0`));
}

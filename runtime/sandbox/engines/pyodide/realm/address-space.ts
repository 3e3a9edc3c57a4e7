import { errnoError } from "../../../files/errno.js";
import type { CApi } from "./host.js";

export const WASM_PAGE_BYTES = 65_536;

/** The interpreter's memory, as system calls see it. Every access is checked against its bounds. */
export class AddressSpace {
  readonly api: () => CApi;
  #view = new DataView(new ArrayBuffer(0));

  /** Imports are made before the instance that they serve, so its exports are asked for late. */
  constructor(api: () => CApi) {
    this.api = api;
  }

  get view(): DataView {
    const { buffer } = this.api().memory;
    if (this.#view.buffer !== buffer) this.#view = new DataView(buffer);
    return this.#view;
  }

  bytes(address: number, length: number): Uint8Array {
    return new Uint8Array(this.api().memory.buffer, address >>> 0, length >>> 0);
  }

  word(address: number): number {
    return this.view.getInt32(address >>> 0, true);
  }

  setWords(address: number, ...words: number[]): void {
    const { view } = this;
    for (const [index, word] of words.entries()) view.setInt32((address >>> 0) + 4 * index, word, true);
  }

  setLong(address: number, value: number | bigint): void {
    this.view.setBigInt64(address >>> 0, BigInt(value), true);
  }

  /** Reads a path: a C string in UTF-8. */
  path(address: number): string {
    const { view } = this;
    let escaped = "";
    for (let offset = 0; offset < 4096; offset++) {
      const byte = view.getUint8((address >>> 0) + offset);
      if (byte === 0) return decodeEscaped(escaped);
      escaped += byte < 128 && byte !== 37 ? String.fromCharCode(byte) : `%${byte.toString(16)}`;
    }
    throw errnoError("ENAMETOOLONG");
  }
}

// A bare realm has no TextDecoder or TextEncoder, but the URI functions speak UTF-8.
function decodeEscaped(escaped: string): string {
  try {
    return decodeURIComponent(escaped);
  } catch {
    throw errnoError("EILSEQ");
  }
}

/** The bytes of a C string, with its terminator. */
export function cString(text: string): Uint8Array {
  const ascii = new Uint8Array(text.length + 1);
  let length = 0;
  for (; text.charCodeAt(length) < 128; length++) ascii[length] = text.charCodeAt(length);
  if (length === text.length) return ascii;
  const units = encodeURIComponent(`${text}\0`).match(/%..|./g) ?? [];
  return Uint8Array.from(units, (unit) => (unit.length > 1 ? Number.parseInt(unit.slice(1), 16) : unit.charCodeAt(0)));
}

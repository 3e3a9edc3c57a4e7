import type { AddressSpace } from "../../wasm/realm/address-space.js";
import type { CApi, Handle } from "./c-api.js";

/** A call takes only so many arguments. */
const UNITS_AT_ONCE = 8192;

/** The interpreter has no room for what the realm must hand it. */
export class OutOfMemory extends Error {}

/** Moves values between the realm and QuickJS. */
export class Handles {
  readonly #space: AddressSpace<CApi>;

  constructor(space: AddressSpace<CApi>) {
    this.#space = space;
  }

  /** Takes new memory or, given an address, resizes it. */
  allocate(bytes: number, address = 0): number {
    return present(this.#space.api().realloc(address, bytes));
  }

  newString(text: string): Handle {
    const api = this.#space.api();
    const [handle, address] = [this.allocate(8), this.allocate(2 * text.length + 2)];
    const units = new Uint16Array(api.memory.buffer, address, text.length);
    for (let index = 0; index < text.length; index++) units[index] = text.charCodeAt(index);
    this.#space.setLong(handle, api.JS_NewStringUTF16(api.qjs_get_context_ptr(), address, text.length));
    api.free(address);
    return handle;
  }

  textOf(handle: Handle): string {
    const api = this.#space.api();
    const context = api.qjs_get_context_ptr();
    const [address, count] = this.#sized((into) => api.JS_ToCStringLenUTF16(context, into, this.valueAt(handle)));
    const units = new Uint16Array(api.memory.buffer, present(address), count);
    let text = "";
    for (let done = 0; done < count; done += UNITS_AT_ONCE)
      text += Reflect.apply(String.fromCharCode, undefined, units.subarray(done, done + UNITS_AT_ONCE));
    api.JS_FreeCStringUTF16(context, address);
    return text;
  }

  /** Lends a string as UTF-8, which a NUL follows. */
  withUtf8<Result>(handle: Handle, use: (address: number, length: number) => Result): Result {
    const api = this.#space.api();
    const [address, length] = this.#sized((into) => api.qjs_get_string_len(handle, into));
    const result = use(present(address), length);
    api.qjs_free_cstring(address);
    return result;
  }

  /** A view of a typed array's own bytes, which lasts until memory grows. */
  bytesOf(handle: Handle): Uint8Array {
    return this.#space.bytes(...this.#sized((into) => this.#space.api().qjs_get_bytes(handle, into, into + 4)));
  }

  valueAt(handle: Handle): bigint {
    return this.#space.view.getBigInt64(handle >>> 0, true);
  }

  /** Calls a C function that returns an address, and writes a length where it is told to. */
  #sized(call: (into: number) => number): [address: number, length: number] {
    const into = this.allocate(8);
    this.#space.setWords(into, 0);
    const address = call(into);
    const length = this.#space.word(into);
    this.#space.api().free(into);
    return [address, length];
  }
}

function present(address: number): number {
  if (address === 0) throw new OutOfMemory();
  return address >>> 0;
}

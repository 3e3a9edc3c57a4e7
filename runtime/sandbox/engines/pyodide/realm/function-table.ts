import { cString } from "../../wasm/realm/address-space.js";

export type Callable = (...args: unknown[]) => unknown;

/** The value types, by the letters of a signature. */
export const VALUE_TYPES: Readonly<Record<string, number>> = { i: 0x7f, j: 0x7e, f: 0x7d, d: 0x7c };

/** Gives functions their addresses. C compares those, so a function that is already in the table keeps its slot. */
export class FunctionTable {
  readonly #table: WebAssembly.Table;
  readonly #known: Map<string, number>;
  #slots: Map<unknown, number> | undefined;
  #used: number;

  /**
   * `known` holds the answers that an earlier instance gave, when it was asked the same in the same order. The table
   * grows by `room` at once, because Node 20 copies it for every library each time that it grows.
   */
  constructor(table: WebAssembly.Table, known: Map<string, number>, room: number) {
    this.#table = table;
    this.#known = known;
    this.#used = table.grow(room);
  }

  /** Gives the first of the next `count` slots. */
  reserve(count: number): number {
    this.#used += count;
    return this.#used - count;
  }

  slotOf(key: string, callable: Callable): number {
    const slot = this.#known.get(key) ?? this.#scanned().get(callable) ?? this.#used;
    this.#known.set(key, slot);
    if (slot === this.#used) {
      this.#table.set(this.reserve(1), callable);
      this.#slots?.set(callable, slot);
    }
    return slot;
  }

  #scanned(): Map<unknown, number> {
    this.#slots ??= new Map(Array.from({ length: this.#used }, (_, slot) => [this.#table.get(slot), slot]));
    return this.#slots;
  }
}

/**
 * Wraps a JavaScript function so that a table can hold it, by passing it through a module that exports its one import.
 * A signature has a letter for the result, which is `v` for none, and then one for each parameter.
 */
export function wasmFunction([result = "v", ...parameters]: string, callable: unknown): Callable {
  const sized = (bytes: readonly number[]): number[] => [bytes.length, ...bytes];
  const types = (letters: readonly string[]): number[] => sized(letters.flatMap((letter) => VALUE_TYPES[letter] ?? []));
  const name = sized(["f".charCodeAt(0)]);
  const typeSection = [1, ...sized([1, 0x60, ...types(parameters), ...types([result])])];
  const importSection = [2, ...sized([1, ...name, ...name, 0, 0])];
  const exportSection = [7, ...sized([1, ...name, 0, 0])];
  const bytes = Uint8Array.of(...cString("\0asm\x01\0\0"), ...typeSection, ...importSection, ...exportSection);
  return (new WebAssembly.Instance(new WebAssembly.Module(bytes), { f: { f: callable } }).exports as { f: Callable }).f;
}

// Turns JavaScript values into JSON, without making any of them silently wrong.

import { bytesFrom, fitsIn, textFrom } from "./bytes.js";
import { inspect } from "./inspect.js";
import { stringify } from "./natives.js";

const MAX_DEPTH = 150;

/** Its message completes the sentence "The value ...". */
export class Unrepresentable extends Error {}

/** With `describesOthers`, a value that has no JSON form becomes the text that `console.log` would print. */
export function toJson(value: unknown, maxBytes: number, describesOthers: boolean): string {
  const converter = new Converter(maxBytes, describesOthers);
  const text = stringify(converter.convert(value) ?? null);
  if (!fitsIn(text, maxBytes)) throw converter.tooLarge();
  return text;
}

class Converter {
  readonly #maxBytes: number;
  readonly #describesOthers: boolean;
  readonly #ancestors: object[] = [];
  #room: number;

  constructor(maxBytes: number, describesOthers: boolean) {
    this.#maxBytes = this.#room = maxBytes;
    this.#describesOthers = describesOthers;
  }

  tooLarge(): Unrepresentable {
    return new Unrepresentable(`is larger than the limit of ${this.#maxBytes} bytes as JSON`);
  }

  /** Gives plain data. `undefined` stays, for `stringify` to leave out of an object and to make `null` in an array. */
  convert(value: unknown): unknown {
    // Counting as it goes stops a huge value early.
    this.#room -= typeof value === "string" ? value.length : 1;
    if (this.#room < 0) throw this.tooLarge();
    switch (typeof value) {
      case "number":
        return Number.isFinite(value) ? value : this.#other(value);
      case "bigint":
        return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
      case "function":
      case "symbol":
        return this.#other(value);
      case "object":
        return value && this.#nested(value);
      default:
        return value;
    }
  }

  #nested(value: object): unknown {
    if (this.#ancestors.includes(value)) throw new Unrepresentable("contains itself");
    if (this.#ancestors.push(value) > MAX_DEPTH) throw new Unrepresentable(`is nested more than ${MAX_DEPTH} deep`);
    const converted = this.#compound(value);
    this.#ancestors.pop();
    return converted;
  }

  #compound(value: object): unknown {
    if (Array.isArray(value)) return this.#items(value);
    const { toJSON } = value as { toJSON?: unknown };
    if (typeof toJSON === "function") return this.convert(toJSON.call(value));
    // The commonest case comes before the tests for the others.
    if (Object.getPrototypeOf(value) === Object.prototype) return this.#fields(value);
    if (value instanceof Map) return this.#mapping(value);
    if (value instanceof Uint8Array || value instanceof ArrayBuffer || value instanceof DataView)
      return { base64: this.convert(textFrom(bytesFrom(value), "base64")) };
    if (value instanceof Error) return this.#fields({ ...value, name: value.name, message: value.message });
    if (value instanceof Number || value instanceof String || value instanceof Boolean)
      return this.convert(value.valueOf());
    // A generator may never end, and reading it would use it up.
    const isCollection = Symbol.iterator in value && !String(value).endsWith("Generator]");
    if (isCollection) return this.#items(value as Iterable<unknown>);
    const isOpaque = value instanceof RegExp || Symbol.toStringTag in value;
    return isOpaque ? this.#other(value) : this.#fields(value);
  }

  #items(items: Iterable<unknown>): unknown[] {
    const converted = [];
    for (const item of items) converted.push(this.convert(item));
    return converted;
  }

  #fields(value: object): object {
    const converted = Object.create(null);
    for (const key of Object.keys(value)) {
      this.#room -= key.length;
      converted[key] = this.convert((value as Record<string, unknown>)[key]);
    }
    return converted;
  }

  #mapping(map: Map<unknown, unknown>): object {
    const pairs = this.#items(map) as [unknown, unknown][];
    if (pairs.some(([key]) => typeof key === "object" && key !== null)) return pairs;
    const named = Object.fromEntries(pairs);
    return Object.keys(named).length === pairs.length ? named : pairs;
  }

  #other(value: unknown): unknown {
    if (this.#describesOthers) return this.convert(inspect(value));
    const advice = value instanceof Promise ? "; await it first" : "";
    throw new Unrepresentable(`holds ${inspect(value, 0)}, which has no JSON form${advice}`);
  }
}

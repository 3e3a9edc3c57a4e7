import type { JsonObject } from "../../core/json.js";
import { getOwn, isRecord } from "../../values/json.js";
import { HttpError } from "../failure.js";

/** One object of a request. As clients in Python expect, a name may be in snake_case, and `null` means absent. */
export class Fields {
  readonly #record: Record<string, unknown>;
  readonly #path: string;

  constructor(value: unknown, path = "") {
    if (!isRecord(value)) throw new HttpError(400, `${path} must be an object`);
    this.#record = value;
    this.#path = path;
  }

  string(name: string): string | undefined {
    return this.#read(name, "a string", (value) => typeof value === "string");
  }

  /** A string that must be there, and not be empty. */
  name(name: string): string {
    return this.string(name) || this.refuse(name, "is missing or empty");
  }

  boolean(name: string): boolean | undefined {
    return this.#read(name, "true or false", (value) => typeof value === "boolean");
  }

  number(name: string): number | undefined {
    return this.#read(name, "a number", (value): value is number => Number.isFinite(value));
  }

  /** An object of the user's own data, whose keys stay as they are. */
  data(name: string): JsonObject | undefined {
    return this.#read(name, "an object", (value): value is JsonObject => isRecord(value));
  }

  /** A value that may be of several types. */
  unchecked(name: string): unknown {
    return getOwn(this.#record, name) ?? getOwn(this.#record, snakeCase(name)) ?? undefined;
  }

  object(name: string): Fields | undefined {
    const value = this.data(name);
    return value && new Fields(value, this.#pathOf(name));
  }

  objects(name: string): Fields[] {
    const items = this.#read<unknown[]>(name, "an array", Array.isArray) ?? [];
    return items.map((item, index) => new Fields(item, `${this.#pathOf(name)}[${index}]`));
  }

  /** The last of a list of objects. The others are not looked at. */
  lastObject(name: string): Fields | undefined {
    const last = this.#read<unknown[]>(name, "an array", Array.isArray)?.at(-1);
    return last === undefined ? undefined : new Fields(last, `${this.#pathOf(name)}[last]`);
  }

  refuse(name: string, problem = "is missing"): never {
    throw new HttpError(400, `${this.#pathOf(name)} ${problem}`);
  }

  #read<T>(name: string, expected: string, fits: (value: unknown) => value is T): T | undefined {
    const value = this.unchecked(name);
    return value === undefined || fits(value) ? value : this.refuse(name, `must be ${expected}`);
  }

  #pathOf(name: string): string {
    return this.#path && name ? `${this.#path}.${name}` : this.#path || name;
  }
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

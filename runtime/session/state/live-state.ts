import { AdkError } from "../../core/error.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { JsonSchema } from "../../core/json-schema.js";
import { isShared, type StateSchema } from "../../core/state.js";
import { getOwn, jsonEquals, setOwn } from "../../values/json.js";
import { validate } from "../../values/schema/validate.js";
import { type Derivation, SharedWrites } from "./shared-writes.js";

/** What becomes of a run's writes to shared keys, given the values in the store. */
export interface Settlement {
  readonly values: JsonObject;
  readonly conflicts: readonly string[];
  /** The keys whose writes stand, but in another value than a handler read back. */
  readonly misread: readonly string[];
}

/** The state of one invocation, which all of its agents and calls share. Values in it are never mutated. */
export class LiveState {
  readonly #schema: StateSchema | undefined;
  readonly #session: ReadonlyMap<string, Json>;
  readonly #written: Map<string, { value: Json }>;
  readonly #unstored = new Map<string, SharedWrites>();
  #mayShare: boolean | undefined;

  constructor(schema: StateSchema | undefined, session: ReadonlyMap<string, Json>, shared: JsonObject) {
    this.#schema = schema;
    this.#session = session;
    this.#written = new Map(Object.entries(shared).map(([key, value]) => [key, { value }]));
  }

  get(key: string): Json | undefined {
    const written = this.#written.get(key);
    if (written) return written.value;
    return this.#session.has(key) ? this.#session.get(key) : this.#defaultOf(key);
  }

  /** Changes with every write, even of an equal value. */
  versionOf(key: string): object | undefined {
    return this.#written.get(key);
  }

  keys(): Set<string> {
    return new Set([...Object.keys(this.#schema ?? {}), ...this.#session.keys(), ...this.#written.keys()]);
  }

  /** Whether the state can hold a key that other sessions write. */
  get mayShare(): boolean {
    this.#mayShare ??= !this.#schema || Object.keys(this.#schema).some(isShared);
    return this.#mayShare;
  }

  set(key: string, given: unknown, derivation: Derivation): void {
    const value = this.check(key, given);
    if (isShared(key)) {
      const writes = this.#unstored.get(key) ?? new SharedWrites(this.get(key));
      writes.add(value, derivation);
      this.#unstored.set(key, writes);
    }
    this.#written.set(key, { value });
  }

  /** Notes that a handler has read a key after writing it. */
  noteReadBack(key: string): void {
    const writes = this.#unstored.get(key);
    if (writes) writes.wasReadBack = true;
  }

  /** Takes in stored values of shared keys. A key with writes of this run's is left, to be settled when they are stored. */
  refresh(stored: JsonObject): void {
    for (const [key, value] of Object.entries(stored)) {
      if (!this.#unstored.has(key) && !jsonEquals(value, this.get(key))) this.#written.set(key, { value });
    }
  }

  /** Takes the writes so far to these shared keys, and returns what settles them with the values in a store. */
  takeWrites(keys: readonly string[]): (stored: JsonObject) => Settlement {
    const taken = keys.map((key) => ({ key, writes: this.#unstored.get(key), own: this.get(key) ?? null }));
    for (const key of keys) this.#unstored.delete(key);
    return (stored) => {
      const values: JsonObject = {};
      const conflicts: string[] = [];
      const misread: string[] = [];
      for (const { key, writes, own } of taken) {
        const theirs = Object.hasOwn(stored, key) ? stored[key] : this.#defaultOf(key);
        // A key with no writes left was stored with the event of a concurrent call.
        const { value = own, conflict } = writes?.over(theirs, (one) => this.check(key, one)) ?? {
          value: theirs,
          conflict: false,
        };
        setOwn(values, key, value);
        if (conflict) conflicts.push(key);
        else if (writes?.wasReadBack && !jsonEquals(value, own)) misread.push(key);
      }
      return { values, conflicts, misread };
    };
  }

  missingKeys(): string[] {
    return Object.entries(this.#schema ?? {}).flatMap(([key, { required }]) =>
      required && this.get(key) === undefined ? [key] : [],
    );
  }

  schemaOf(key: string): JsonSchema | undefined {
    return getOwn(this.#schema, key)?.schema;
  }

  #defaultOf(key: string): Json | undefined {
    return this.schemaOf(key)?.default;
  }

  /** A copy of the value, if the key can hold it. */
  check(key: string, value: unknown): Json {
    const declared = this.#schema ? getOwn(this.#schema, key) : { schema: {} };
    if (!declared) {
      const known = Object.keys(this.#schema ?? {}).join(", ") || "none";
      throw new AdkError("session", `the state has no key ${JSON.stringify(key)} (its keys are: ${known})`);
    }
    const checked = validate(declared.schema, value);
    if (!checked.ok) throw new AdkError("session", `invalid value for the state key "${key}": ${checked.problem}`);
    return checked.value;
  }
}

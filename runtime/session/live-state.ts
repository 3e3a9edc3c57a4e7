import { AdkError } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { StateSchema } from "../core/state.js";
import { getOwn } from "../values/json.js";
import { validate } from "../values/validate.js";

/** The state of one invocation, which all of its agents and calls share. Values in it are never mutated. */
export class LiveState {
  readonly #schema: StateSchema | undefined;
  readonly #session: ReadonlyMap<string, Json>;
  readonly #written: Map<string, { value: Json }>;

  constructor(schema: StateSchema | undefined, session: ReadonlyMap<string, Json>, shared: JsonObject) {
    this.#schema = schema;
    this.#session = session;
    this.#written = new Map(Object.entries(shared).map(([key, value]) => [key, { value }]));
  }

  get(key: string): Json | undefined {
    const written = this.#written.get(key);
    if (written) return written.value;
    return this.#session.has(key) ? this.#session.get(key) : getOwn(this.#schema, key)?.schema.default;
  }

  /** Changes with every write, even of an equal value. */
  versionOf(key: string): object | undefined {
    return this.#written.get(key);
  }

  keys(): Set<string> {
    return new Set([...Object.keys(this.#schema ?? {}), ...this.#session.keys(), ...this.#written.keys()]);
  }

  set(key: string, value: unknown): void {
    const declared = this.#schema ? getOwn(this.#schema, key) : { schema: {} };
    if (!declared) {
      const known = Object.keys(this.#schema ?? {}).join(", ") || "none";
      throw new AdkError("session", `the state has no key ${JSON.stringify(key)} (its keys are: ${known})`);
    }
    const checked = validate(declared.schema, value);
    if (!checked.ok) throw new AdkError("session", `invalid value for the state key "${key}": ${checked.problem}`);
    this.#written.set(key, { value: checked.value });
  }

  missingKeys(): string[] {
    return Object.entries(this.#schema ?? {}).flatMap(([key, { required }]) =>
      required && this.get(key) === undefined ? [key] : [],
    );
  }
}

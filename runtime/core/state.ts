import type { JsonSchema } from "../schema/json-schema.js";
import { validate } from "../schema/validate.js";
import { AdkError } from "./error.js";
import { getOwn, type Json, type JsonObject, setOwn } from "./json.js";
import { mergeChanges } from "./merge.js";

export type AnyState = { [key: string]: Json | undefined };

export interface StateKeyDeclaration {
  readonly schema: JsonSchema;
  /** A run fails before any model call when a required key is missing. */
  readonly required?: boolean;
  /** The server's authenticated callers may set the key. */
  readonly client?: boolean;
}

export type StateSchema = Readonly<Record<string, StateKeyDeclaration>>;

/** Values are copies: changing one changes nothing until it is set. */
export interface ReadonlyState<S = AnyState> {
  get<K extends keyof S & string>(key: K): S[K];
  all(): S;
}

export interface State<S = AnyState> extends ReadonlyState<S> {
  set<K extends keyof S & string>(key: K, value: Exclude<S[K], undefined>): void;
  /** Reads and writes in one step, so that no concurrent call comes between. */
  update<K extends keyof S & string>(key: K, change: (value: S[K]) => Exclude<S[K], undefined>): void;
}

export type StateScope = "session" | "user" | "app" | "temp";

export function scopeOf(key: string): StateScope {
  if (key.startsWith("user:")) return "user";
  if (key.startsWith("app:")) return "app";
  return key.startsWith("temp:") ? "temp" : "session";
}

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

/** One call's or one agent's access to the state. It remembers what it wrote, for the event that carries the delta. */
export class StateView implements State {
  readonly #live: LiveState;
  #read: Map<string, { value: Json | undefined; version: object | undefined }> | undefined;
  #written: Set<string> | undefined;
  #conflicts: Set<string> | undefined;
  #closed = false;

  constructor(live: LiveState) {
    this.#live = live;
  }

  /** A view that has written the keys that a caller gave. */
  static setting(live: LiveState, given: object): StateView {
    const view = new StateView(live);
    for (const [key, value] of Object.entries(given)) if (value !== undefined) view.set(key, value);
    return view;
  }

  get(key: string): Json | undefined {
    const value = this.#live.get(key);
    this.#read ??= new Map();
    this.#read.set(key, { value, version: this.#live.versionOf(key) });
    return typeof value === "object" ? structuredClone(value) : value;
  }

  all(): AnyState {
    const entries = [...this.#live.keys()].map((key) => [key, this.get(key)] as const);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  set(key: string, value: Json): void {
    if (this.#closed) throw new AdkError("session", `the state key "${key}" was set after its call had ended`);
    const read = this.#read?.get(key);
    const overtaken = read !== undefined && read.version !== this.#live.versionOf(key);
    const theirs = this.#live.get(key);
    this.#live.set(key, value);
    this.#written ??= new Set();
    this.#written.add(key);
    const mine = this.#live.get(key);
    const merged = overtaken && this.#merge(key, read.value, theirs, mine);
    // After a merge, the writer's own copy lacks the other's change, so its next write must merge again.
    if (read) this.#read?.set(key, { value: mine, version: merged ? undefined : this.#live.versionOf(key) });
  }

  update(key: string, change: (value: Json | undefined) => Json): void {
    this.set(key, change(this.get(key)));
  }

  get isDirty(): boolean {
    return this.#written !== undefined;
  }

  /** Moves the writes so far into an event. It takes the values of this moment, so the log ends as the state does. */
  flushInto(actions: { stateDelta: JsonObject; stateConflicts?: string[] }): void {
    for (const key of this.#written ?? []) {
      if (scopeOf(key) !== "temp") setOwn(actions.stateDelta, key, this.#live.get(key) ?? null);
    }
    if (this.#conflicts) actions.stateConflicts = [...new Set([...(actions.stateConflicts ?? []), ...this.#conflicts])];
    this.#written = this.#conflicts = undefined;
  }

  /** Forgets what was read, so that later writes are not taken for changes to old values. */
  forgetReads(): void {
    this.#read = undefined;
  }

  /** Refuses later writes, which no event would carry. */
  close(): void {
    this.#closed = true;
  }

  #merge(key: string, base: Json | undefined, theirs: Json | undefined, mine: Json | undefined): boolean {
    try {
      this.#live.set(key, mergeChanges(base, theirs, mine));
      return true;
    } catch {
      // The changes clash, or together they break the key's type.
      this.#conflicts ??= new Set();
      this.#conflicts.add(key);
      return false;
    }
  }
}

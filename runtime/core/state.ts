import type { Json } from "./json.js";
import type { JsonSchema } from "./json-schema.js";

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
  /**
   * Reads and writes in one step, so that no concurrent call comes between. If another session writes a `user:` or `app:`
   * key before this write is stored, `change` is called again on that session's value, so it should do nothing else.
   */
  update<K extends keyof S & string>(key: K, change: (value: S[K]) => Exclude<S[K], undefined>): void;
}

export type StateScope = "session" | "user" | "app" | "temp";

export function scopeOf(key: string): StateScope {
  if (key.startsWith("user:")) return "user";
  if (key.startsWith("app:")) return "app";
  return key.startsWith("temp:") ? "temp" : "session";
}

/** Whether other sessions see the key too. */
export function isShared(key: string): boolean {
  return key.startsWith("user:") || key.startsWith("app:");
}

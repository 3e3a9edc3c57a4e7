import type { Json } from "../../core/json.js";
import { jsonEquals } from "../../values/json.js";
import { unlessFailing } from "../../values/unless-failing.js";
import { mergeChanges } from "./merge.js";

type Value = Json | undefined;

/** What `state.update` was given. */
export type Change = (value: Value) => Json;

/** How a write came by its value: from the value before it by a `Change`, from one read earlier, or from neither. */
export type Derivation = Change | "read" | "blind";

/** A run's writes to one `user:` or `app:` key that are not stored yet. Another session may store its own first. */
export class SharedWrites {
  /** Whether a handler has read what it wrote, and so may have reported it. */
  wasReadBack = false;
  readonly #base: Value;
  #value: Value;
  /** Kept while every write is an update, so that they can be made again on another value. */
  #changes: Change[] | undefined = [];
  #overwrites = false;

  constructor(base: Value) {
    this.#base = this.#value = base;
  }

  add(value: Json, derivation: Derivation): void {
    this.#value = value;
    if (typeof derivation === "function") this.#changes?.push(derivation);
    else this.#changes = undefined;
    this.#overwrites ||= derivation === "blind";
  }

  /** The value to store over `stored`. `check` throws for a value that the key cannot hold. */
  over(stored: Value, check: (value: Value) => Json): { value: Value; conflict: boolean } {
    const [base, mine] = [this.#base, this.#value];
    if (this.#overwrites || jsonEquals(stored, base)) return { value: mine, conflict: false };
    const merged = (): Value => unlessFailing(() => check(mergeChanges(base, stored, mine)));
    const changes = this.#changes;
    if (!changes) {
      const value = merged();
      return value === undefined ? { value: mine, conflict: true } : { value, conflict: false };
    }
    const redone = (start: Value): Value =>
      unlessFailing(() => changes.reduce<Value>((value, change) => check(change(structuredClone(value))), start));
    const again = redone(stored);
    // An update that now throws, or declines to change anything, has lost a write that its handler saw succeed.
    if (again === undefined || jsonEquals(again, stored)) return { value: stored, conflict: !jsonEquals(mine, base) };
    // One that draws a new id or time would store another than its handler saw, so its own result is merged in.
    const exact = jsonEquals(redone(base), mine) ? undefined : merged();
    return { value: exact === undefined ? again : exact, conflict: false };
  }
}

import { HttpError } from "../failure.js";

/** Counts the work of one kind that is under way. Work past a limit is refused, and not queued. */
export class Slots {
  readonly #kind: string;
  readonly #inAll: number;
  readonly #perUser: number;
  readonly #byUser = new Map<string, number>();
  #taken = 0;

  /** `kind` names the work in a refusal, in the plural. */
  constructor(kind: string, inAll: number, perUser: number) {
    this.#kind = kind;
    this.#inAll = inAll;
    this.#perUser = perUser;
  }

  /** Returns the function that gives the slot back. Calling that again does nothing. */
  take(userId: string | undefined): () => void {
    if (this.#taken >= this.#inAll) throw busy(`the server is at its limit of ${this.#inAll} ${this.#kind} at once`);
    if (userId !== undefined && (this.#byUser.get(userId) ?? 0) >= this.#perUser) {
      throw busy(`this user is at the limit of ${this.#perUser} ${this.#kind} at once`);
    }
    this.#count(userId, 1);
    let isHeld = true;
    return () => {
      if (isHeld) this.#count(userId, -1);
      isHeld = false;
    };
  }

  #count(userId: string | undefined, change: number): void {
    this.#taken += change;
    if (userId === undefined) return;
    const count = (this.#byUser.get(userId) ?? 0) + change;
    if (count === 0) this.#byUser.delete(userId);
    else this.#byUser.set(userId, count);
  }
}

export function busy(message: string): HttpError {
  return new HttpError(429, message, { "retry-after": "1" });
}

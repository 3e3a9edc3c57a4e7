import { HttpError } from "./failure.js";
import type { ServerLimits } from "./limits.js";

/** Counts the runs under way. One past a limit is refused, and not queued. */
export class RunSlots {
  readonly #limits: ServerLimits;
  readonly #byUser = new Map<string, number>();
  #taken = 0;

  constructor(limits: ServerLimits) {
    this.#limits = limits;
  }

  /** Returns the function that gives the slot back. */
  take(userId: string | undefined): () => void {
    const { runs, runsPerUser } = this.#limits;
    if (this.#taken >= runs) throw busy(`the server is at its limit of ${runs} runs at once`);
    if (userId !== undefined && (this.#byUser.get(userId) ?? 0) >= runsPerUser) {
      throw busy(`this user is at the limit of ${runsPerUser} runs at once`);
    }
    this.#count(userId, 1);
    return () => this.#count(userId, -1);
  }

  #count(userId: string | undefined, change: number): void {
    this.#taken += change;
    if (userId === undefined) return;
    const count = (this.#byUser.get(userId) ?? 0) + change;
    if (count === 0) this.#byUser.delete(userId);
    else this.#byUser.set(userId, count);
  }
}

function busy(message: string): HttpError {
  return new HttpError(429, message, { "retry-after": "1" });
}

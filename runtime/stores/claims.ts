import { AdkError } from "../core/error.js";
import type { Store } from "../core/store.js";
import { Locks } from "./locks.js";

/** How long an evicted holder has to release its session. */
export const EVICTION_GRACE_MS = 5000;

export type OpenOptions = NonNullable<Parameters<Store["openSession"]>[2]>;

/** One caller's place in this process's queue for a session, from asking for it until releasing it. */
export class Claim {
  #onEvicted: (() => void) | undefined;
  #unlock: (() => void) | undefined;

  constructor(onEvicted: (() => void) | undefined) {
    this.#onEvicted = onEvicted;
  }

  get isHeld(): boolean {
    return this.#unlock !== undefined;
  }

  hold(unlock: () => void): void {
    this.#unlock = unlock;
  }

  /** Tells the caller, at most once, that the session is being deleted. */
  evict(): void {
    const onEvicted = this.#onEvicted;
    this.#onEvicted = undefined;
    onEvicted?.();
  }

  /** Passes the session to the next in the queue. It does nothing unless this claim holds the session. */
  release(): void {
    const unlock = this.#unlock;
    this.#unlock = undefined;
    unlock?.();
  }
}

/** Gives each session to one claim at a time within this process, in the order of asking. */
export class ClaimQueues<C extends Claim = Claim> {
  readonly #locks = new Locks();
  readonly #queues = new Map<string, Set<C>>();

  /** The claims on each session that has any. */
  get bySession(): ReadonlyMap<string, ReadonlySet<C>> {
    return this.#queues;
  }

  /** Resolves once the claim holds the session. With `evict`, no holder ahead of it outlasts the grace. */
  async wait(key: string, claim: C, signal: AbortSignal, evict = false): Promise<void> {
    if (evict) this.evict(key, claim);
    const queue = this.#queues.get(key) ?? new Set();
    this.#queues.set(key, queue.add(claim));
    const leave = (): void => {
      queue.delete(claim);
      if (queue.size === 0) this.#queues.delete(key);
    };
    const grace = evict ? setInterval(() => [...queue][0]?.release(), EVICTION_GRACE_MS) : undefined;
    try {
      const unlock = await this.#locks.acquire(key, signal);
      claim.hold(() => {
        leave();
        unlock();
      });
    } catch (error) {
      leave();
      throw error;
    } finally {
      clearInterval(grace);
    }
  }

  /** Evicts every claim on the session but `evictor`. */
  evict(key: string, evictor: C): void {
    // The last goes first, so that a holder which releases at once does not pass the session to an evicted waiter.
    for (const claim of [...(this.#queues.get(key) ?? [])].reverse()) if (claim !== evictor) claim.evict();
  }
}

export function takenOver(cause?: unknown): AdkError {
  return new AdkError("io", "a deletion or another process has taken over this session, so this run has stopped", {
    cause,
  });
}

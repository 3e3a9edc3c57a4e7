import { onAbort } from "../../values/on-abort.js";
import { FairQueue } from "./fair-queue.js";

interface Waiter {
  readonly user: string;
  start(): void;
}

/** Shares a number of places for work among users, by the rules of a `FairQueue`. */
export class Scheduler {
  readonly #queue: FairQueue<Waiter>;

  constructor(sharedPlaces: number) {
    this.#queue = new FairQueue(sharedPlaces);
  }

  /** Does the work when its user's turn comes. It rejects if `signal` aborts before that. */
  async run<Result>(user: string, signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    signal?.throwIfAborted();
    const queue = this.#queue;
    await new Promise<void>((resolve, reject) => {
      const giveUp = (): void => {
        queue.delete(waiter);
        reject(signal?.reason);
      };
      const stopWatching = signal && onAbort(signal, giveUp);
      const start = (): void => {
        stopWatching?.();
        resolve();
      };
      const waiter = { user, start };
      queue.add(waiter);
      queue.admit((next) => next.start());
    });
    try {
      return await work();
    } finally {
      queue.ended(user);
      queue.sendToBack(user);
      queue.admit((next) => next.start());
    }
  }
}

import { availableParallelism } from "node:os";
import { onAbort } from "../../../values/on-abort.js";
import { FairQueue } from "../../fair-queue.js";

interface Waiter {
  readonly user: string;
  start(): void;
}

/** The running calls of every native sandbox in the process. */
const queue = new FairQueue<Waiter>(Math.max(16, 4 * availableParallelism()));

/** Does the work when its user's turn comes. It rejects if `signal` aborts before that. */
export async function inTurn<Result>(user: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
  signal.throwIfAborted();
  await new Promise<void>((resolve, reject) => {
    const stopWatching = onAbort(signal, () => {
      queue.delete(waiter);
      reject(signal.reason);
    });
    const start = (): void => {
      stopWatching();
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
    queue.admit((next) => next.start());
  }
}

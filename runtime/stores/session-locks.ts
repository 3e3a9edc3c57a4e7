/** Gives each key to one holder at a time within this process, in the order of asking. */
export class SessionLocks {
  readonly #waiting = new Map<string, Set<() => void>>();

  /** Resolves to the function that releases the key. */
  async acquire(key: string, signal?: AbortSignal): Promise<() => void> {
    const held = this.#waiting.get(key);
    const queue = held ?? new Set();
    if (held) await turnIn(queue, signal);
    else this.#waiting.set(key, queue);
    return () => {
      const [next] = queue;
      if (next) next();
      else this.#waiting.delete(key);
    };
  }
}

function turnIn(queue: Set<() => void>, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const leave = (): void => {
      queue.delete(leave);
      signal?.removeEventListener("abort", leave);
      if (signal?.aborted) reject(signal.reason);
      else resolve();
    };
    queue.add(leave);
    signal?.addEventListener("abort", leave);
  });
}

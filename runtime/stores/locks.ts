/** Gives each key to one holder at a time within this process, in the order of asking. */
export class Locks {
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

  /** Runs `work` while it holds all of the keys. They are taken in one order, so two callers cannot deadlock. */
  async holding<T>(keys: readonly string[], work: () => Promise<T>): Promise<T> {
    const releases: (() => void)[] = [];
    try {
      for (const key of [...new Set(keys)].sort()) releases.push(await this.acquire(key));
      return await work();
    } finally {
      for (const release of releases) release();
    }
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

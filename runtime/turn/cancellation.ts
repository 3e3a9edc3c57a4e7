/** An abort signal that work can be raced against cheaply: adding a listener for each step costs more than the step. */
export class Cancellation {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #listeners = new Set<(reason: unknown) => void>();
  #cancelled = false;

  get cancelled(): boolean {
    return this.#cancelled;
  }

  cancel(reason: unknown): void {
    if (this.#cancelled) return;
    this.#cancelled = true;
    this.#controller.abort(reason);
    for (const listener of this.#listeners) listener(reason);
  }

  throwIfCancelled(): void {
    if (this.#cancelled) throw this.signal.reason;
  }

  /** Settles as `work` does, or rejects at the cancellation, whether or not the work heeds its signal. */
  race<T>(work: T | Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#cancelled) reject(this.signal.reason);
      this.#listeners.add(reject);
      Promise.resolve(work).then(
        (value) => {
          this.#listeners.delete(reject);
          resolve(value);
        },
        (error: unknown) => {
          this.#listeners.delete(reject);
          reject(error);
        },
      );
    });
  }

  /** Runs `work` under a cancellation that follows this one, and that can also be cancelled alone. */
  async nested<T>(work: (inner: Cancellation) => Promise<T>): Promise<T> {
    this.throwIfCancelled();
    const inner = new Cancellation();
    const follow = (reason: unknown): void => inner.cancel(reason);
    this.#listeners.add(follow);
    try {
      return await work(inner);
    } finally {
      this.#listeners.delete(follow);
    }
  }
}

import { setMaxListeners } from "node:events";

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

  /** Lets any number of concurrent calls listen to the signal, which Node would take for a leak. */
  share(): void {
    setMaxListeners(0, this.signal);
  }

  throwIfCancelled(): void {
    if (this.#cancelled) throw this.signal.reason;
  }

  /**
   * Settles as `work` does, or rejects at the cancellation, whether or not the work heeds its signal. `graceMs` is asked
   * at that moment how much longer the work may take.
   */
  race<T>(work: T | Promise<T>, graceMs?: () => number): Promise<T> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const giveUp = (reason: unknown): void => {
        const waitMs = graceMs?.() ?? 0;
        if (waitMs > 0) timer = setTimeout(reject, waitMs, reason);
        else reject(reason);
      };
      const forget = (): void => {
        this.#listeners.delete(giveUp);
        if (timer) clearTimeout(timer);
      };
      if (this.#cancelled) giveUp(this.signal.reason);
      else this.#listeners.add(giveUp);
      Promise.resolve(work).then(
        (value) => {
          forget();
          resolve(value);
        },
        (error: unknown) => {
          forget();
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

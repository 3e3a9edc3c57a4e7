/** Aborts one attempt when its caller does, or when the server stays silent. A slow reader's time does not count. */
export class Watchdog {
  paused = false;
  expired = false;
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #outer: AbortSignal;
  readonly #timer: NodeJS.Timeout;
  readonly #abort = (): void => this.#controller.abort();

  constructor(outer: AbortSignal, silenceMs: number) {
    this.#outer = outer;
    outer.addEventListener("abort", this.#abort);
    this.#timer = setTimeout(() => {
      if (this.paused) return;
      this.expired = true;
      this.#abort();
    }, silenceMs);
  }

  heard(): void {
    this.paused = false;
    this.#timer.refresh();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#outer.removeEventListener("abort", this.#abort);
  }
}

/** Adds up the time spent waiting for a reader, so that one who reads a little now and then runs out too. */
export class Patience {
  ranOut = false;
  readonly #giveUp: () => void;
  #leftMs: number;
  #waiting: { since: number; timer: NodeJS.Timeout } | undefined;

  constructor(totalMs: number, giveUp: () => void) {
    this.#leftMs = totalMs;
    this.#giveUp = giveUp;
  }

  start(): void {
    const timer = setTimeout(
      () => {
        this.ranOut = true;
        this.#giveUp();
      },
      Math.max(this.#leftMs, 0),
    );
    this.#waiting = { since: performance.now(), timer };
  }

  stop(): void {
    if (!this.#waiting) return;
    clearTimeout(this.#waiting.timer);
    this.#leftMs -= performance.now() - this.#waiting.since;
    this.#waiting = undefined;
  }
}

export interface TimeLimits {
  readonly timeoutMs: number;
  readonly deadlineMs: number;
}

/** Keeps a call's two times: the code's own, which stands still during a host function, and the whole call's. */
export class CallClock {
  readonly #limits: TimeLimits;
  readonly #expire: (limit: "timeout" | "deadline") => void;
  #startedAt: number | undefined;
  #resumedAt = 0;
  #spentMs = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(limits: TimeLimits, expire: (limit: "timeout" | "deadline") => void) {
    this.#limits = limits;
    this.#expire = expire;
  }

  /** The code starts, or goes on. */
  run(): void {
    this.#resumedAt = performance.now();
    this.#startedAt ??= this.#resumedAt;
    this.#expireAfter(this.#limits.timeoutMs - this.#spentMs);
  }

  /** The code waits for a host function. If its time is already up, the call expires before this returns. */
  wait(): void {
    this.#spentMs += performance.now() - this.#resumedAt;
    if (this.#spentMs >= this.#limits.timeoutMs) this.#expire("timeout");
    else if (this.#untilDeadlineMs() <= 0) this.#expire("deadline");
    else this.#expireAfter(Number.POSITIVE_INFINITY);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #untilDeadlineMs(): number {
    return this.#limits.deadlineMs - (performance.now() - (this.#startedAt ?? 0));
  }

  #expireAfter(ownMs: number): void {
    const wholeMs = this.#untilDeadlineMs();
    const limit = Math.floor(ownMs) <= Math.ceil(wholeMs) ? "timeout" : "deadline";
    this.stop();
    this.#timer = setTimeout(() => this.#expire(limit), Math.max(Math.ceil(Math.min(ownMs, wholeMs)), 1));
  }
}

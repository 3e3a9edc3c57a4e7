export interface TimeLimits {
  readonly timeoutMs: number;
  readonly deadlineMs: number;
}

/** The code's own time, and the whole call's. */
export interface SpentTime {
  readonly ownMs: number;
  readonly wholeMs: number;
}

/** Keeps a call's two times: the code's own, which stands still during a host function, and the whole call's. */
export class CallClock {
  readonly #limits: TimeLimits;
  readonly #expire: (limit: "timeout" | "deadline") => void;
  readonly #earlierMs: number;
  #startedAt: number | undefined;
  #resumedAt = 0;
  #ownMs: number;
  #limit: "timeout" | "deadline" = "timeout";
  #dueAt = 0;
  #ringsAt = 0;
  #timer: NodeJS.Timeout | undefined;

  /** `earlier` is what the call had spent when it paused. */
  constructor(limits: TimeLimits, expire: (limit: "timeout" | "deadline") => void, earlier?: SpentTime) {
    this.#limits = limits;
    this.#expire = expire;
    this.#ownMs = earlier?.ownMs ?? 0;
    this.#earlierMs = earlier?.wholeMs ?? 0;
  }

  /** It is exact while the code waits. */
  get spent(): SpentTime {
    return { ownMs: this.#ownMs, wholeMs: this.#wholeMs() };
  }

  /** The code starts, or goes on. */
  run(): void {
    this.#resumedAt = performance.now();
    this.#startedAt ??= this.#resumedAt;
    this.#expireAfter(this.#limits.timeoutMs - this.#ownMs);
  }

  /** The code waits for a host function. If its time is already up, the call expires before this returns. */
  wait(): void {
    this.#ownMs += performance.now() - this.#resumedAt;
    if (this.#ownMs >= this.#limits.timeoutMs) this.#expire("timeout");
    else if (this.#wholeMs() >= this.#limits.deadlineMs) this.#expire("deadline");
    else this.#expireAfter(Number.POSITIVE_INFINITY);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #wholeMs(): number {
    return this.#earlierMs + performance.now() - (this.#startedAt ?? 0);
  }

  #expireAfter(ownMs: number): void {
    const wholeMs = this.#limits.deadlineMs - this.#wholeMs();
    this.#limit = Math.floor(ownMs) <= Math.ceil(wholeMs) ? "timeout" : "deadline";
    this.#dueAt = performance.now() + Math.min(ownMs, wholeMs);
    // Setting a timer costs as much as a small host function, so one that rings early is set again only then.
    if (!this.#timer || this.#dueAt < this.#ringsAt) this.#setTimer();
  }

  #setTimer(): void {
    this.stop();
    this.#ringsAt = this.#dueAt;
    const ring = (): void => (this.#dueAt > this.#ringsAt ? this.#setTimer() : this.#expire(this.#limit));
    this.#timer = setTimeout(ring, Math.max(Math.ceil(this.#dueAt - performance.now()), 1));
  }
}

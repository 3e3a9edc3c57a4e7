import { setTimeout as sleep } from "node:timers/promises";
import { AdkError } from "../core/error.js";
import type { LlmRequest, LlmResponse } from "../core/llm.js";
import { type Caller, type Failure, RequestFailure } from "./caller.js";

const MAX_ATTEMPTS = 4;
const FIRST_BACKOFF_MS = 500;
/** A server that asks for a longer wait fails the call at once. */
const MAX_WAIT_MS = 60_000;

export interface AttemptOptions {
  readonly stream: boolean;
  readonly signal: AbortSignal;
  /** How long the server may stay silent. */
  readonly silenceMs: number;
}

/** The one retry layer. It never retries once it has yielded, and throws `RequestFailure` when it gives up. */
export async function* withRetries(
  caller: Caller,
  request: LlmRequest,
  { stream, signal, silenceMs }: AttemptOptions,
): AsyncGenerator<LlmResponse> {
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted();
    const watchdog = new Watchdog(signal, silenceMs);
    let emitted = false;
    let failure: Failure;
    try {
      for await (const response of caller.call(request, stream, watchdog.signal)) {
        if (response) {
          emitted = true;
          watchdog.paused = true;
          yield response;
        }
        watchdog.heard();
      }
      return;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof AdkError) throw error;
      if (watchdog.expired) failure = { message: `the server sent nothing for ${silenceMs / 1000} s`, transient: true };
      else failure = error instanceof RequestFailure ? error.failure : caller.failureOf(error);
    } finally {
      watchdog.stop();
    }
    const waitMs = failure.waitMs ?? FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
    if (emitted || !failure.transient || attempt === MAX_ATTEMPTS || waitMs > MAX_WAIT_MS)
      throw new RequestFailure(failure);
    await sleep(waitMs, undefined, { signal }).catch(() => {});
  }
}

/** Aborts one attempt when its caller does, or when the server stays silent. A slow reader's time does not count. */
class Watchdog {
  paused = false;
  expired = false;
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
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

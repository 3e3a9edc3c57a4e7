import { setTimeout as sleep } from "node:timers/promises";
import { AdkError } from "../../core/error.js";
import type { LlmResponse } from "../../core/llm.js";
import { type ApiFailure, failureOf, RequestFailure } from "./failure.js";
import { Watchdog } from "./watchdog.js";

const FIRST_BACKOFF_MS = 500;
/** A server that asks for a longer wait fails the call at once. */
const MAX_WAIT_MS = 60_000;
const LONGEST_BACKOFF_MS = 16_000;

export interface AttemptOptions {
  /** Whether someone is shown the text as it comes. Such a reply cannot be started again. */
  readonly isShown: boolean;
  readonly signal: AbortSignal;
  /** How long the server may stay silent. */
  readonly silenceMs: number;
  readonly retries: number;
}

/**
 * The one retry layer, which throws `RequestFailure` when it gives up. It yields the pieces of only the first attempt
 * that has any, so they never repeat themselves, and are the text to store if no whole reply comes.
 */
export async function* withRetries(
  call: (signal: AbortSignal) => AsyncIterable<readonly LlmResponse[]>,
  { isShown, signal, silenceMs, retries }: AttemptOptions,
): AsyncGenerator<LlmResponse> {
  let firstWithText: number | undefined;
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted();
    const watchdog = new Watchdog(signal, silenceMs);
    let failure: ApiFailure;
    let usageAlone: LlmResponse | undefined;
    try {
      for await (const batch of call(watchdog.signal)) {
        watchdog.paused = true;
        for (const response of batch) {
          if (!response.content) usageAlone = response;
          else {
            firstWithText ??= attempt;
            if (!response.partial || firstWithText === attempt) yield response;
          }
        }
        watchdog.heard();
      }
      return;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof AdkError) {
        if (usageAlone) yield usageAlone;
        throw error;
      }
      failure = watchdog.expired
        ? { kind: "transient", message: `the server sent nothing for ${silenceMs / 1000} s` }
        : failureOf(error);
    } finally {
      watchdog.stop();
    }
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** (attempt - 1), LONGEST_BACKOFF_MS);
    const waitMs = failure.waitMs ?? backoffMs * (0.75 + Math.random() / 2);
    const wasSeen = isShown && firstWithText !== undefined;
    if (wasSeen || failure.kind !== "transient" || attempt > retries || waitMs > MAX_WAIT_MS) {
      if (failure.mayBeRefusal && attempt > retries) failure = { ...failure, kind: "refused" };
      const isRejected = firstWithText === undefined && (failure.kind === "overflow" || failure.kind === "refused");
      // Any response tells the loop that the request was taken, and it would then try no other history.
      if (usageAlone && !isRejected) yield usageAlone;
      throw new RequestFailure(failure);
    }
    if (usageAlone) yield { ...usageAlone, discarded: true };
    await sleep(waitMs, undefined, { signal }).catch(() => {});
  }
}

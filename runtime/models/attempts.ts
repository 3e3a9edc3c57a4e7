import { setTimeout as sleep } from "node:timers/promises";
import { AdkError } from "../core/error.js";
import type { LlmResponse, ModelPart, Usage } from "../core/llm.js";
import { type ApiFailure, failureOf, RequestFailure } from "./failure.js";
import { Watchdog } from "./watchdog.js";

const MAX_ATTEMPTS = 4;
const FIRST_BACKOFF_MS = 500;
/** A server that asks for a longer wait fails the call at once. */
const MAX_WAIT_MS = 60_000;

export interface AttemptOptions {
  /** Whether text is yielded as it comes. Otherwise it is yielded only when the reply is given up. */
  readonly stream: boolean;
  readonly signal: AbortSignal;
  /** How long the server may stay silent. */
  readonly silenceMs: number;
}

/** The one retry layer. It never retries once it has yielded, and throws `RequestFailure` when it gives up. */
export async function* withRetries(
  call: (signal: AbortSignal) => AsyncIterable<LlmResponse | undefined>,
  { stream, signal, silenceMs }: AttemptOptions,
): AsyncGenerator<LlmResponse> {
  /** The text of the latest attempt that had any. */
  let unseen: ModelPart[] = [];
  let usage: Usage | undefined;
  try {
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted();
      const watchdog = new Watchdog(signal, silenceMs);
      const held: ModelPart[] = [];
      let emitted = false;
      let failure: ApiFailure;
      try {
        for await (const response of call(watchdog.signal)) {
          if (response?.partial && !(stream && response.content)) {
            for (const part of response.content?.parts ?? []) unseen = appended(held, part);
            usage = response.usage ?? usage;
          } else if (response) {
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
        failure = watchdog.expired
          ? { kind: "transient", message: `the server sent nothing for ${silenceMs / 1000} s` }
          : failureOf(error);
      } finally {
        watchdog.stop();
      }
      const waitMs = failure.waitMs ?? FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
      if (emitted || failure.kind !== "transient" || attempt === MAX_ATTEMPTS || waitMs > MAX_WAIT_MS)
        throw new RequestFailure(failure);
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  } catch (error) {
    if (unseen.length > 0) yield { content: { role: "model", parts: unseen }, partial: true };
    if (usage) yield { usage, partial: true };
    throw error;
  }
}

function appended(parts: ModelPart[], piece: ModelPart): ModelPart[] {
  const last = parts.at(-1);
  if (last && last.thought === piece.thought) last.text = `${last.text}${piece.text}`;
  else parts.push(piece);
  return parts;
}

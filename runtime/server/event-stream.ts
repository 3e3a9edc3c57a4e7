import { isRefusal } from "../core/error.js";
import type { Event } from "../core/event.js";
import { wireEvent } from "./adk/to-wire.js";
import { type ErrorListener, failureOf } from "./failure.js";

export interface EventStreamOptions {
  readonly clientLeft: AbortSignal;
  readonly readerWaitMs: number;
  readonly onError: ErrorListener;
  /** Called once, when the run is over. */
  readonly onEnd: () => void;
  readonly disconnect: (() => void) | undefined;
}

const TOO_SLOW = "the run was cancelled: its events were read too slowly";

/**
 * A run as server-sent events. The run goes on only as the frames are read, so none pile up.
 * Resolves with the first event, since until then the request may still be refused.
 */
export async function eventStream(
  start: (signal: AbortSignal) => AsyncGenerator<Event, unknown>,
  { clientLeft, readerWaitMs, onError, onEnd, disconnect }: EventStreamOptions,
): Promise<ReadableStream<Uint8Array>> {
  const cancellation = new AbortController();
  const events = start(cancellation.signal);
  const patience = new Patience(readerWaitMs, () => {
    void end();
    disconnect?.();
  });
  let ended: Promise<void> | undefined;
  const end = (): Promise<void> => {
    patience.stop();
    clientLeft.removeEventListener("abort", end);
    cancellation.abort(TOO_SLOW);
    ended ??= events.return(undefined).then(onEnd, onEnd);
    return ended;
  };
  clientLeft.addEventListener("abort", end);
  if (clientLeft.aborted) void end();

  let first: Promise<IteratorResult<Event, unknown>> | undefined = events.next();
  await first.catch(async (error: unknown) => {
    if (!isRefusal(error)) return;
    await end();
    throw error;
  });

  let isRead = true;
  /** The next frame's data, if there is one. After the last, `ended` is set. */
  const nextData = async (): Promise<object | undefined> => {
    const next = first ?? events.next();
    first = undefined;
    try {
      const { done, value } = await next;
      if (!done) return wireEvent(value);
      await end();
      return patience.ranOut ? { detail: TOO_SLOW, error: TOO_SLOW } : undefined;
    } catch (error) {
      const { body } = failureOf(error, cancellation.signal, onError);
      await end();
      return body;
    }
  };
  if (!ended) patience.start();
  return new ReadableStream<Uint8Array>(
    {
      async pull(controller): Promise<void> {
        patience.stop();
        const data = await nextData();
        if (!isRead) return;
        if (data) controller.enqueue(Buffer.from(`data: ${JSON.stringify(data)}\n\n`));
        if (!data || "error" in data) controller.close();
        else if (!ended) patience.start();
      },
      cancel(): Promise<void> {
        isRead = false;
        return end();
      },
    },
    { highWaterMark: 0 },
  );
}

/** Adds up the time spent waiting for a reader, so that one who reads a little now and then runs out too. */
class Patience {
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

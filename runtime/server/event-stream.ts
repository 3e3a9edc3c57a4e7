import type { Event } from "../core/event.js";
import type { Awaitable } from "../core/hooks.js";
import type { RunResult } from "../turn/run-turn.js";
import type { RunEvents } from "./admission.js";
import type { Exchange } from "./exchange.js";
import { type Failure, failureOf, HttpError } from "./failure.js";
import { Patience } from "./patience.js";
import { type SlicedBody, slicesOf } from "./sliced-response.js";

/** How a protocol writes a run. Each string is the data of one frame, on one line. */
export interface StreamFormat {
  readonly headers?: Readonly<Record<string, string>>;
  event(event: Event): Awaitable<readonly string[]>;
  /** The last frames of a run that finished or paused. */
  result(result: RunResult<unknown>): Awaitable<readonly string[]>;
  /** The last frames of a run that failed. */
  failure(failure: Failure): readonly string[];
}

const TOO_SLOW = "the run was cancelled: its events were read too slowly";

const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  // Compressing middleware would hold the frames back.
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
  // Without it, the adapter for Node holds the first frames back to see whether the body is short.
  "transfer-encoding": "chunked",
};

/**
 * A run as server-sent events. The run goes on only as the frames are read, so none pile up.
 * It resolves with the first event. Until then, a failure that is the request's fault is thrown, and keeps its status.
 */
export async function eventStream(
  exchange: Exchange,
  start: (signal: AbortSignal) => RunEvents,
  format: StreamFormat,
): Promise<Response> {
  const { signal: clientLeft, service } = exchange;
  const cancellation = new AbortController();
  const events = start(cancellation.signal);
  const patience = new Patience(service.limits.readerWaitMs, () => {
    void end();
    exchange.disconnect();
  });
  let ended: Promise<unknown> | undefined;
  const end = (): Promise<unknown> => {
    patience.stop();
    clientLeft.removeEventListener("abort", end);
    cancellation.abort(TOO_SLOW);
    ended ??= Promise.allSettled([events.return(undefined)]);
    return ended;
  };
  clientLeft.addEventListener("abort", end);
  if (clientLeft.aborted) void end();

  const advance = async (): Promise<Step> => {
    try {
      const { done, value } = await events.next();
      if (!done) return { frames: await format.event(value), isLast: false };
      await end();
      if (value) return { frames: await format.result(value), isLast: true };
      return { frames: patience.ranOut ? format.failure({ status: 499, message: TOO_SLOW }) : [], isLast: true };
    } catch (error) {
      const failure = failureOf(error, cancellation.signal, service.onError);
      await end();
      return { frames: format.failure(failure), isLast: true, failure };
    }
  };
  let first: Step | undefined = await advance();
  const { failure } = first;
  if (failure && failure.status < 500) throw new HttpError(failure.status, failure.message, failure.headers);

  let isRead = true;
  if (!ended) patience.start();
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller): Promise<void> {
        patience.stop();
        let step = first ?? (await advance());
        first = undefined;
        while (step.frames.length === 0 && !step.isLast) step = await advance();
        if (!isRead) return;
        if (step.frames.length > 0) controller.enqueue(Buffer.from(textOf(step.frames)));
        if (step.isLast) controller.close();
        else if (!ended) patience.start();
      },
      async cancel(): Promise<void> {
        isRead = false;
        await end();
      },
    },
    { highWaterMark: 0 },
  );
  return exchange.http.body(body, 200, { ...HEADERS, ...format.headers });
}

/** A stream whose frames are all known. */
export function framesBody(frames: readonly string[]): SlicedBody {
  return { headers: { "content-type": HEADERS["content-type"] }, nextSlice: slicesOf(Buffer.from(textOf(frames))) };
}

function textOf(frames: readonly string[]): string {
  return `data: ${frames.join("\n\ndata: ")}\n\n`;
}

/** What the client is sent for one event, or for the run's end. */
interface Step {
  readonly frames: readonly string[];
  readonly isLast: boolean;
  readonly failure?: Failure;
}

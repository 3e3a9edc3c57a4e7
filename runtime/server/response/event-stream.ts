import { setTimeout } from "node:timers/promises";
import { failureIdOf } from "../../core/error.js";
import type { Event } from "../../core/event.js";
import type { Awaitable } from "../../core/hooks.js";
import type { RunResult } from "../../turn/run-turn.js";
import type { RunEvents } from "../admission/admission.js";
import type { Exchange } from "../exchange.js";
import { type Failure, failureOf, HttpError } from "../failure.js";
import { Patience } from "./patience.js";
import { type SlicedBody, slicesOf } from "./sliced-response.js";

/** How a protocol writes a run. Each string is the data of one frame, on one line. */
export interface StreamFormat {
  readonly headers?: Readonly<Record<string, string>>;
  /**
   * Set for a stream that a client can take up again. Each stored event's frame then has that event's id, the response
   * does not wait long for a first event, and one with nothing to send is a 204, at which a browser stops asking.
   */
  readonly isResumable?: boolean;
  event(event: Event): Awaitable<readonly string[]>;
  /** The last frames of a run that finished or paused. */
  result(result: RunResult<unknown>): Awaitable<readonly string[]>;
  /** The last frames of a run that failed. */
  failure(failure: Failure): Awaitable<readonly string[]>;
}

const FIRST_EVENT_MS = 250;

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
      if (!done) return { frames: await format.event(value), isLast: false, id: value.partial ? undefined : value.id };
      await end();
      if (value) return { frames: await format.result(value), isLast: true };
      return { frames: patience.ranOut ? await format.failure({ status: 499, message: TOO_SLOW }) : [], isLast: true };
    } catch (error) {
      const failure = failureOf(error, cancellation.signal, service.onError);
      await end();
      return { frames: await format.failure(failure), isLast: true, failure, id: failureIdOf(error) };
    }
  };
  let first: Promise<Step> | undefined = advance();
  const known = await (format.isResumable
    ? Promise.race([first, setTimeout(FIRST_EVENT_MS, undefined, { ref: false })])
    : first);
  const failure = known?.failure;
  // A run that was cancelled or has failed is no fault of a request that only follows it.
  const isRefused = failure && (failure.status < 500 || failure.status === 503) && !(format.isResumable && known.id);
  if (isRefused) throw new HttpError(failure.status, failure.message, failure.headers);
  if (format.isResumable && known?.isLast && known.frames.length === 0) return exchange.http.body(null, 204);

  let isRead = true;
  if (!ended) patience.start();
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller): Promise<void> {
        patience.stop();
        let step = await (first ?? advance());
        first = undefined;
        while (step.frames.length === 0 && !step.isLast) step = await advance();
        if (!isRead) return;
        if (step.frames.length > 0)
          controller.enqueue(
            Buffer.from((format.isResumable && step.id ? `id: ${step.id}\n` : "") + textOf(step.frames)),
          );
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
  /** The id of the stored event that it tells of. */
  readonly id?: string | undefined;
}

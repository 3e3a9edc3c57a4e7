import { setImmediate } from "node:timers/promises";
import type { Exchange } from "../exchange.js";

/** How much is written before other requests get their turn. */
export const SLICE_LENGTH = 2 ** 18;

export interface SlicedBody {
  /** Default: 200. */
  readonly status?: 200 | 206;
  readonly headers: Record<string, string>;
  /** Only the last slice is shorter than `SLICE_LENGTH`. */
  nextSlice(): string | Uint8Array<ArrayBuffer>;
}

export function slicesOf(bytes: Uint8Array<ArrayBuffer>): SlicedBody["nextSlice"] {
  let slices = 0;
  return () => bytes.subarray(slices * SLICE_LENGTH, ++slices * SLICE_LENGTH);
}

/** Answers with what `read` takes from the store. It may be large, so an end user's reads take turns. */
export async function storedResponse(exchange: Exchange, read: () => Promise<SlicedBody>): Promise<Response> {
  const release = await exchange.service.readQueue.take(exchange.access);
  const end = (): void => {
    release();
    exchange.endTransfer();
  };
  try {
    exchange.signal.throwIfAborted();
    return slicedResponse(exchange, await read(), end);
  } catch (error) {
    end();
    throw error;
  }
}

/**
 * Answers with a body of any size. A long one is written in slices as the client reads, so that it does not hold up
 * other requests. `onEnd` is called once, when no more slices are needed.
 */
export function slicedResponse(exchange: Exchange, sliced: SlicedBody, onEnd = (): void => {}): Response {
  const { status = 200, headers } = sliced;
  const first = sliced.nextSlice();
  // The router answers a `HEAD` as a `GET`, and drops the body unread.
  if (first.length < SLICE_LENGTH || exchange.http.req.method === "HEAD") {
    onEnd();
    return exchange.http.body(first, status, headers);
  }

  const { signal, service } = exchange;
  // The timer and the stream may outlive the response, and must not keep what it was read from.
  let unsent: SlicedBody | undefined = sliced;
  const end = (): void => {
    clearTimeout(stalled);
    signal.removeEventListener("abort", end);
    if (unsent) onEnd();
    unsent = undefined;
  };
  const stalled = setTimeout(() => {
    end();
    exchange.disconnect();
  }, service.limits.readerWaitMs).unref();
  signal.addEventListener("abort", end);
  if (signal.aborted) end();
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(Buffer.from(first)),
    async pull(controller): Promise<void> {
      await setImmediate();
      if (!unsent) throw new Error("the response was not read to its end");
      stalled.refresh();
      const slice = unsent.nextSlice();
      controller.enqueue(Buffer.from(slice));
      if (slice.length >= SLICE_LENGTH) return;
      end();
      controller.close();
    },
    cancel: end,
  });
  return exchange.http.body(body, status, headers);
}

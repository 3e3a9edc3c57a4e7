import { setImmediate } from "node:timers/promises";
import type { Exchange } from "./exchange.js";

/** How much text is written before other requests get their turn. */
const SLICE_LENGTH = 2 ** 18;

/** Items are written this many at once. That is quicker than one by one, and a larger group could hold too much. */
const GROUP_SIZE = 8;

/** A JSON array in pieces. After a large piece, each holds one item. */
export function* arrayPieces<T>(items: readonly T[], toWire: (item: T) => object): Generator<string> {
  let size = GROUP_SIZE;
  yield "[";
  for (let at = 0; at < items.length; ) {
    const group = JSON.stringify(items.slice(at, at + size).map(toWire));
    yield (at > 0 ? "," : "") + group.slice(1, -1);
    at += size;
    if (group.length >= SLICE_LENGTH) size = 1;
  }
  yield "]";
}

/** A JSON object with these fields, of which there is at least one, and a last one whose value comes in pieces. */
export function* objectPieces(fields: object, lastName: string, last: Iterable<string>): Generator<string> {
  yield `${JSON.stringify(fields).slice(0, -1)},${JSON.stringify(lastName)}:`;
  yield* last;
  yield "}";
}

/** Answers with what `read` takes from the store. It may be large, so an end user's reads take turns. */
export async function storedResponse(exchange: Exchange, read: () => Promise<Iterator<string>>): Promise<Response> {
  const release = await exchange.service.readTurns.take(exchange.access);
  try {
    exchange.signal.throwIfAborted();
    return jsonResponse(exchange, await read(), release);
  } catch (error) {
    release();
    throw error;
  }
}

/**
 * Answers with JSON of any size. A long body is written in slices as the client reads, so that it neither holds up
 * other requests nor is ever in memory as a whole. `onEnd` is called once, when the pieces are no longer needed.
 */
export function jsonResponse(exchange: Exchange, pieces: Iterator<string>, onEnd = (): void => {}): Response {
  const headers = { "content-type": "application/json" };
  const first = sliceOf(pieces);
  if (first.length < SLICE_LENGTH) {
    onEnd();
    return exchange.http.body(first, 200, headers);
  }

  const { signal, service } = exchange;
  let isOver = false;
  const end = (): void => {
    clearTimeout(stalled);
    signal.removeEventListener("abort", end);
    if (!isOver) onEnd();
    isOver = true;
    pieces.return?.();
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
      if (isOver) throw new Error("the response was not read to its end");
      stalled.refresh();
      const slice = sliceOf(pieces);
      controller.enqueue(Buffer.from(slice));
      if (slice.length >= SLICE_LENGTH) return;
      end();
      controller.close();
    },
    cancel: end,
  });
  return exchange.http.body(body, 200, headers);
}

/** Only the last slice is shorter than `SLICE_LENGTH`. */
function sliceOf(pieces: Iterator<string>): string {
  let slice = "";
  while (slice.length < SLICE_LENGTH) {
    const { done, value } = pieces.next();
    if (done) break;
    slice += value;
  }
  return slice;
}

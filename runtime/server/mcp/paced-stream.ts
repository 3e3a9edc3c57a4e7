import type { Exchange } from "../exchange.js";
import { Patience } from "../patience.js";

/**
 * The SDK's event stream, under the server's limit for slow readers. It resolves with the first frame, so that a
 * refusal can still take its place. `ended` is aborted when no more is sent.
 */
export async function pacedStream(
  exchange: Exchange,
  frames: ReadableStream<Uint8Array>,
  ended: AbortController,
): Promise<ReadableStream<Uint8Array>> {
  const reader = frames.getReader();
  const patience = new Patience(exchange.service.limits.readerWaitMs, () => {
    ended.abort();
    exchange.disconnect();
  });
  ended.signal.addEventListener("abort", () => {
    patience.stop();
    void reader.cancel();
  });
  let first: Uint8Array | undefined = (await reader.read()).value;
  let isRead = true;
  if (!ended.signal.aborted) patience.start();
  return new ReadableStream(
    {
      async pull(controller): Promise<void> {
        patience.stop();
        const frame = first ?? (await reader.read()).value;
        first = undefined;
        if (!isRead) return;
        if (frame) controller.enqueue(frame);
        else ended.abort();
        if (ended.signal.aborted) controller.close();
        else patience.start();
      },
      cancel(): void {
        isRead = false;
        ended.abort();
      },
    },
    { highWaterMark: 0 },
  );
}

import type { Exchange } from "../../exchange.js";
import { Patience } from "../../response/patience.js";

/** The SDK's event stream, from the frame that was read first, under the server's limit for slow readers. */
export function pacedStream(
  exchange: Exchange,
  first: Uint8Array | undefined,
  reader: ReadableStreamDefaultReader<Uint8Array>,
  ended: AbortController,
): ReadableStream<Uint8Array> {
  const patience = new Patience(exchange.service.limits.readerWaitMs, () => {
    ended.abort();
    exchange.disconnect();
  });
  ended.signal.addEventListener("abort", () => patience.stop());
  let held = first;
  let isRead = true;
  if (!ended.signal.aborted) patience.start();
  return new ReadableStream(
    {
      async pull(controller): Promise<void> {
        patience.stop();
        const frame = held ?? (await reader.read()).value;
        held = undefined;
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

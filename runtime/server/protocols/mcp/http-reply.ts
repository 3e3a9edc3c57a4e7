import { isJSONRPCResponse } from "@modelcontextprotocol/server";
import { parseJson } from "../../../values/json.js";
import type { Exchange } from "../../exchange.js";
import { slicedResponse, slicesOf } from "../../response/sliced-response.js";
import { pacedStream } from "./paced-stream.js";

export interface Replying {
  readonly headers: Record<string, string>;
  /** Aborted when no more is sent. */
  readonly ended: AbortController;
  /** Told when something has to be sent before the response. */
  onStream(): void;
}

/**
 * The SDK's event stream as a reply. A response that nothing comes before is sent as plain JSON, which clients take at any
 * size. It resolves with the first frame, so that a refusal can still take its place.
 */
export async function replyFrom(
  exchange: Exchange,
  frames: ReadableStream<Uint8Array>,
  { headers, ended, onStream }: Replying,
): Promise<Response> {
  const reader = frames.getReader();
  ended.signal.addEventListener("abort", () => void reader.cancel());
  const first = (await reader.read()).value;
  const data = /(?:^|\n)data: ([^\n]*)/.exec(new TextDecoder().decode(first))?.[1] ?? "";
  if (isJSONRPCResponse(parseJson(data))) {
    ended.abort();
    const nextSlice = slicesOf(Buffer.from(data));
    return slicedResponse(exchange, { headers: { ...headers, "content-type": "application/json" }, nextSlice });
  }
  onStream();
  // Without this header, the adapter for Node holds the first frames back to see whether the body is short.
  const chunked = { ...headers, "transfer-encoding": "chunked" };
  return new Response(pacedStream(exchange, first, reader, ended), { headers: chunked });
}

import { type JSONRPCMessage, type RequestId, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { fetchReply } from "./http-reply.js";
import { failedReply } from "./messages.js";
import type { McpEndpoint } from "./server.js";

type SendOptions = Parameters<StreamableHTTPClientTransport["send"]>[1];

/** Streamable HTTP on which a request does not outlive its reply's stream, nor a stream its request. */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly #streams = new Map<unknown, AbortController>();

  constructor({ url, headers }: McpEndpoint) {
    super(new URL(url), { requestInit: { headers: { ...headers } }, fetch: fetchReply });
  }

  override async send(message: JSONRPCMessage, options?: SendOptions): Promise<void> {
    if ("method" in message && "id" in message) return this.#request(message, message.id, options);
    try {
      await super.send(message, options);
    } finally {
      // A server does not answer a cancelled request, so its stream would stay open.
      if ("method" in message && message.method === "notifications/cancelled")
        this.#streams.get(message.params?.requestId)?.abort();
    }
  }

  async #request(message: JSONRPCMessage, id: RequestId, options?: SendOptions): Promise<void> {
    const stream = new AbortController();
    const requestSignal = options?.requestSignal ?? stream.signal;
    const forget = (): void => void this.#streams.delete(id);
    this.#streams.set(id, stream);
    requestSignal.addEventListener("abort", forget);
    const onRequestStreamEnd = (): void => {
      forget();
      // The client ignores this reply if the request has had one.
      this.onmessage?.(failedReply(id, "the reply ended before its answer"));
    };
    try {
      await super.send(message, { ...options, requestSignal, onRequestStreamEnd });
    } catch (error) {
      forget();
      throw error;
    }
  }
}

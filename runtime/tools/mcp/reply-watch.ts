import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, JSONRPCResponseSchema, type RequestId } from "@modelcontextprotocol/sdk/types.js";
import { createParser } from "eventsource-parser";

/** How often the SDK tries to resume a reply. */
const RESUME_ATTEMPTS = 2;
const EVENT_STREAM = "text/event-stream";

/**
 * The `fetch` of one connection. When a reply's stream ends without its answer and cannot be resumed, the SDK leaves the
 * request waiting, so here the stream gains an error as its answer.
 */
export function watchingFetch(): FetchLike {
  /** The requests whose streams were cut, by the last event of each. */
  const resumable = new Map<string, { readonly id: RequestId; attempts: number }>();

  async function* watched(body: Response["body"], id: RequestId): AsyncGenerator<Uint8Array> {
    const decoder = new TextDecoder();
    let answered = false;
    let lastEvent: string | undefined;
    const parser = createParser({
      onEvent(event) {
        lastEvent = event.id || lastEvent;
        answered ||= answers(event.data, id);
      },
    });
    try {
      for await (const bytes of body ?? []) {
        parser.feed(decoder.decode(bytes, { stream: true }));
        yield bytes;
      }
    } catch {
      // A broken stream is treated as one that ended.
    }
    if (answered) return;
    if (lastEvent) resumable.set(lastEvent, { id, attempts: 0 });
    else yield cutReply(id);
  }

  function reply(body: Response["body"], id: RequestId, original?: Response): Response {
    const headers = new Headers(original?.headers);
    headers.set("content-type", EVENT_STREAM);
    return new Response(watched(body, id), { headers });
  }

  async function resume(url: string | URL, init: RequestInit): Promise<Response> {
    const lastEvent = new Headers(init.headers).get("last-event-id") ?? "";
    const cut = resumable.get(lastEvent);
    // A stream that no request waits on, such as the one for notifications, would keep an idle process alive.
    if (!cut) return new Response(null, { status: 405 });
    const response = await fetch(url, init).catch(() => Response.error());
    const { ok, status } = response;
    const isRedirect = status >= 300 && status < 400;
    if (!ok && status !== 405 && (isRedirect || ++cut.attempts < RESUME_ATTEMPTS)) return response;
    resumable.delete(lastEvent);
    if (!ok) await response.body?.cancel();
    return reply(ok ? response.body : null, cut.id);
  }

  return async (url, init) => {
    if (init?.method === "GET") return resume(url, init);
    const response = await fetch(url, init);
    const { id, method } = JSON.parse(String(init?.body ?? "{}"));
    const isStream = response.ok && response.headers.get("content-type")?.toLowerCase().startsWith(EVENT_STREAM);
    const isRequest = method !== undefined && id !== undefined;
    return isRequest && (isStream || response.status === 202) ? reply(response.body, id, response) : response;
  };
}

function answers(data: string, id: RequestId): boolean {
  try {
    return String(JSONRPCResponseSchema.parse(JSON.parse(data)).id) === String(id);
  } catch {
    return false;
  }
}

/** The blank line ends whatever event was cut. */
function cutReply(id: RequestId): Uint8Array {
  const error = { code: ErrorCode.ConnectionClosed, message: "the reply ended before its answer" };
  return Buffer.from(`\n\ndata: ${JSON.stringify({ jsonrpc: "2.0", id, error })}\n\n`);
}

import { isJsonContentType, type JSONRPCMessage, type RequestId } from "@modelcontextprotocol/client";
import { createParser } from "eventsource-parser";
import { failedReply, MAX_MESSAGE_BYTES, malformedReply, readMessages, TOO_LARGE } from "./messages.js";

const EVENT_STREAM = "text/event-stream";

/**
 * The transport's `fetch`. Each successful reply becomes a stream of events that have passed `readMessages`, since the
 * transport reports the end of a stream, but not a reply of another kind that holds no answer.
 */
export async function fetchReply(url: string | URL, init: RequestInit = {}): Promise<Response> {
  const isResumption = new Headers(init.headers).has("last-event-id");
  // A stream that no request waits on, such as the one for notifications, would keep an idle process alive.
  if (init.method === "GET" && !isResumption) return new Response(null, { status: 405 });
  const response = await fetch(url, init);
  const { id, method } = JSON.parse(String(init.body ?? "{}"));
  const isRequest = method !== undefined && id !== undefined;
  if (!response.ok || !(isRequest || isResumption)) return response;
  const type = response.headers.get("content-type");
  const isStream = isResumption || response.status === 202 || type?.toLowerCase().startsWith(EVENT_STREAM);
  if (!isStream && !isJsonContentType(type)) return response;
  const headers = new Headers(response.headers);
  headers.set("content-type", EVENT_STREAM);
  return new Response(isStream ? streamedEvents(response, id) : await jsonEvents(response, id), { headers });
}

async function jsonEvents({ body }: Response, id: RequestId): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_MESSAGE_BYTES) return eventOf(failedReply(id, TOO_LARGE));
    chunks.push(chunk);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  const messages = readMessages(text);
  const isAnswered = messages.some((message) => "id" in message && String(message.id) === String(id));
  return (isAnswered ? messages : [malformedReply(id, text)]).map(eventOf).join("");
}

/** `id` is not known for a stream that is resumed. */
async function* streamedEvents({ body }: Response, id: RequestId | undefined): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder();
  const ready: string[] = [];
  let bytesSinceEvent = 0;
  const parser = createParser({
    onRetry: (delay) => ready.push(`retry: ${delay}\n\n`),
    onEvent({ id: eventId, event, data }) {
      bytesSinceEvent = 0;
      if (eventId) ready.push(`id: ${eventId}\ndata:\n\n`);
      if (!event || event === "message") ready.push(readMessages(data).map(eventOf).join(""));
    },
  });
  try {
    for await (const chunk of body ?? []) {
      bytesSinceEvent += chunk.length;
      if (bytesSinceEvent > MAX_MESSAGE_BYTES) {
        if (id !== undefined) yield Buffer.from(eventOf(failedReply(id, TOO_LARGE)));
        return;
      }
      parser.feed(decoder.decode(chunk, { stream: true }));
      const events = ready.splice(0).join("");
      if (events) yield Buffer.from(events);
    }
  } catch {
    // A broken stream is treated as one that ended, so that the events before the break are still read.
  }
}

function eventOf(message: JSONRPCMessage): string {
  return `data: ${JSON.stringify(message)}\n\n`;
}

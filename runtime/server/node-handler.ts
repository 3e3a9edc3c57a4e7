import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import type { ClientSocket } from "./exchange.js";
import type { FetchHandler } from "./handler.js";
import type { Chunks } from "./request/body.js";

export type NodeHandler = (incoming: IncomingMessage, outgoing: ServerResponse, next?: () => void) => Promise<void>;

/** A handler as a listener of `node:http`, or as middleware of Express, before or after its body parser. */
export function nodeHandler(handler: FetchHandler): NodeHandler {
  const respond = getRequestListener(
    (request, bindings) => {
      const { incoming, outgoing } = bindings as HttpBindings;
      return handler(request, { incoming, socket: socketOf(incoming, outgoing) });
    },
    // The model SDKs and the user's handlers share this process, and need the real `Request` and `Response`.
    { overrideGlobalObjects: false },
  );
  return async (incoming, outgoing, next) =>
    next && handler.serves?.(incoming.url ?? "/") === false ? next() : respond(incoming, outgoing);
}

function socketOf(incoming: IncomingMessage, outgoing: ServerResponse): ClientSocket {
  const left = new AbortController();
  // The client may have left while earlier middleware ran.
  if (outgoing.destroyed) left.abort();
  outgoing.once("close", () => outgoing.writableFinished || left.abort());
  return { body: bodyOf(incoming), signal: left.signal, disconnect: () => outgoing.destroy() };
}

/** A body parser that ran earlier has emptied the stream, and left bytes, text or parsed JSON in its place. */
function bodyOf(incoming: IncomingMessage & { readonly body?: unknown }): Chunks {
  // A body that is refused halfway leaves the socket open, for the refusal.
  if (!incoming.readableEnded) return incoming.iterator({ destroyOnReturn: false });
  const { body = "" } = incoming;
  return (function* (): Generator<Uint8Array> {
    yield body instanceof Uint8Array ? body : Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
  })();
}

import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { AdkError } from "../core/error.js";
import { SHUTDOWN_GRACE_MS } from "../machine/shutdown.js";
import { isLoopback } from "./access/guard.js";
import type { FetchHandler } from "./handler.js";
import { nodeHandler } from "./node-handler.js";

export interface ListenOptions {
  /** Default: 127.0.0.1. Any address but loopback needs a handler with a credential. */
  readonly host?: string | undefined;
  /** Default: 8000. With 0, the system picks a free port. */
  readonly port?: number | undefined;
}

export interface Listener {
  readonly url: string;
  /**
   * Takes no more requests, and lets those under way finish. After `graceMs` (default 25 s) it cancels them.
   * Background runs are handed over.
   */
  close(graceMs?: number): Promise<void>;
}

/** Longer than the 60 s for which proxies commonly reuse an idle connection. */
const KEEP_ALIVE_MS = 65_000;

/** Serves a handler on Node's HTTP server. */
export async function listen(
  handler: FetchHandler,
  { host = "127.0.0.1", port = 8000 }: ListenOptions = {},
): Promise<Listener> {
  if (!handler.hasCredential && !isLoopback(host)) {
    throw new AdkError("config", `listening on "${host}" needs a token or an authenticate handler`);
  }
  const respond = nodeHandler(handler);
  const underWay = new Set<ServerResponse>();
  let closed: Promise<unknown> | undefined;
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (incoming, outgoing) => {
    underWay.add(outgoing);
    outgoing.once("close", () => {
      underWay.delete(outgoing);
      if (closed) dropUnusedConnections();
    });
    void respond(incoming, outgoing);
  });
  // A connection that has sent nothing yet does not count as idle.
  const dropUnusedConnections = (): void =>
    underWay.size === 0 ? server.closeAllConnections() : server.closeIdleConnections();
  await once(server.listen(port, host), "listening");
  handler.continueRuns?.();

  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close(graceMs = SHUTDOWN_GRACE_MS): Promise<void> {
      closed ??= once(server.close(), "close");
      for (const outgoing of underWay) if (!outgoing.headersSent) outgoing.setHeader("connection", "close");
      dropUnusedConnections();
      const timer = setTimeout(() => server.closeAllConnections(), graceMs);
      await Promise.all([closed, handler.handOver?.(graceMs)]);
      clearTimeout(timer);
    },
  };
}

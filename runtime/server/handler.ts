import { hasCredential } from "./access/credentials.js";
import { Background } from "./admission/background.js";
import type { HandlerOptions } from "./options.js";
import { adkProtocol } from "./protocols/adk/protocol.js";
import { agUiProtocol } from "./protocols/ag-ui/protocol.js";
import { aiSdkProtocol } from "./protocols/ai-sdk/protocol.js";
import { mcpProtocol } from "./protocols/mcp/protocol.js";
import { routerOf } from "./router.js";

export const PROTOCOLS = [adkProtocol, aiSdkProtocol, agUiProtocol, mcpProtocol] as const;

export interface FetchHandler {
  /** `bindings` is what the HTTP server passes beside the request, if anything. Next.js refuses a route of a narrower type. */
  (request: Request, bindings?: unknown): Promise<Response>;
  /** Whether it has a token or an `authenticate` handler, without which it serves loopback only. */
  readonly hasCredential: boolean;
  /** Whether it answers this URL. `nodeHandler` passes any other request on to the next middleware. */
  readonly serves?: (url: string) => boolean;
  /** Continues the background runs that were interrupted, now and every few seconds. `listen` calls it. */
  readonly continueRuns?: () => void;
  /** Stops that, and hands this process's background runs over, within `graceMs`. A listener's `close` calls it. */
  readonly handOver?: (graceMs: number) => Promise<void>;
}

/** Every protocol's routes, as a fetch handler. */
export function createHandler(options: HandlerOptions): FetchHandler & Required<FetchHandler> {
  const router = routerOf(PROTOCOLS, options);
  const handle = async (request: Request, bindings?: unknown): Promise<Response> =>
    router.fetch(request, Object(bindings));
  const { continueRuns, handOver } = new Background(router.service);
  return Object.assign(handle, {
    hasCredential: hasCredential(options),
    serves: router.serves,
    continueRuns,
    handOver,
  });
}

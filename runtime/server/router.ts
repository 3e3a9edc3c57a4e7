import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import { TrieRouter } from "hono/router/trie-router";
import type { Awaitable } from "../core/hooks.js";
import { accessBy, hasCredential } from "./access/credentials.js";
import { guardBy } from "./access/guard.js";
import { Exchange, type HttpEnv, signalOf } from "./exchange.js";
import { failureOf, HttpError } from "./failure.js";
import type { HandlerOptions } from "./options.js";
import type { Protocol } from "./protocol.js";
import { Service } from "./service.js";

export interface Router {
  readonly service: Service;
  fetch(request: Request, bindings: object): Awaitable<Response>;
  /** Whether it has a route at this URL, for any method. */
  serves(url: string): boolean;
}

type Responder = (http: Context<HttpEnv>) => Awaitable<Response>;

/** Puts the protocols' routes behind the checks. The first protocol words the errors of paths that none of them has. */
export function routerOf(protocols: readonly [Protocol, ...Protocol[]], options: HandlerOptions): Router {
  const { allowedOrigins = [], fallback = notFound } = options;
  const guard = guardBy(options, hasCredential(options));
  const accessOf = accessBy(options);
  const service = new Service(options);
  const guarded =
    (protocol: Protocol, answer: Responder): Responder =>
    async (http) => {
      try {
        guard(http.req.raw, http.env.incoming?.socket.remoteAddress);
        return await answer(http);
      } catch (error) {
        const failure = failureOf(error, signalOf(http), service.onError);
        const body = protocol.errorBody(failure);
        const init = { status: failure.status, headers: failure.headers ?? {} };
        return typeof body === "string" ? new Response(body, init) : Response.json(body, init);
      }
    };

  const router = new Hono<HttpEnv>({ getPath: ({ url }) => pathOf(url, service.basePath) });
  const paths = new TrieRouter<true>();
  if (allowedOrigins.length > 0) router.use(cors({ origin: [...allowedOrigins], credentials: true }));
  for (const protocol of protocols) {
    for (const { method, path, open, answer } of protocol.routes) {
      paths.add("ALL", path, true);
      if (open) router.on(method, path, () => answer());
      else {
        const checked: Responder = async (http) => {
          const exchange = new Exchange(http, await accessOf(http.req.raw, http.env.incoming), service);
          try {
            return await answer(exchange);
          } catch (error) {
            exchange.endTransfer();
            throw error;
          }
        };
        router.on(method, path, guarded(protocol, checked));
      }
    }
  }
  router.notFound(guarded(protocols[0], ({ req }) => fallback(req.raw)));
  return {
    service,
    fetch: router.fetch,
    serves: (url) => fallback !== notFound || paths.match("GET", pathOf(url, service.basePath))[0].length > 0,
  };
}

function notFound(): never {
  throw new HttpError(404, "Not Found");
}

/** Routes match the path as it was sent, so that an id may hold any character and is decoded only once. */
function pathOf(url: string, basePath: string): string {
  const path = /^(?:[^/]+\/\/[^/]*)?([^?#]*)/.exec(url)?.[1] ?? "/";
  return path.startsWith(`${basePath}/`) ? path.slice(basePath.length) : "/";
}

import type { Awaitable } from "../core/hooks.js";
import type { Exchange } from "./exchange.js";
import type { Failure } from "./failure.js";

/** A way of speaking to the apps over HTTP. It translates requests and events, and decides nothing about access. */
export interface Protocol {
  readonly routes: readonly Route[];
  /** The JSON, or the plain text, that tells this protocol's clients of a failure. */
  errorBody(failure: Failure): object | string;
}

export type Route = CheckedRoute | OpenRoute;

interface RoutePlace {
  readonly method: "GET" | "POST" | "PATCH" | "DELETE";
  /** In Hono's syntax. */
  readonly path: string;
}

/** It is answered only after the `Host`, `Origin` and credential checks. */
interface CheckedRoute extends RoutePlace {
  readonly open?: undefined;
  readonly answer: (exchange: Exchange) => Awaitable<Response>;
}

/** It opts out of every check, and so is given no way to the apps. */
interface OpenRoute extends RoutePlace {
  readonly open: true;
  readonly answer: () => Response;
}

export function route(method: Route["method"], path: string, answer: CheckedRoute["answer"]): Route {
  return { method, path, answer };
}

/** A route whose code is loaded by its first request. */
export function lazyRoute(method: Route["method"], path: string, load: () => Promise<CheckedRoute["answer"]>): Route {
  let loaded: CheckedRoute["answer"] | undefined;
  return route(method, path, async (exchange) => {
    loaded ??= await load();
    return loaded(exchange);
  });
}

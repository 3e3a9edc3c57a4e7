import { Hono } from "hono";
import { cors } from "hono/cors";
import type { Runner } from "../runner.js";
import { accessBy, type Credentials } from "./access.js";
import { addAppRoutes } from "./adk/app-routes.js";
import { addArtifactRoutes } from "./adk/artifact-routes.js";
import { addRunRoutes } from "./adk/run-routes.js";
import { addSessionRoutes } from "./adk/session-routes.js";
import { type Exchange, type Routes, type Service, signalOf } from "./exchange.js";
import { type ErrorListener, failureOf, HttpError } from "./failure.js";
import { type GuardOptions, guardBy } from "./guard.js";
import { limitsFrom, type ServerLimits } from "./limits.js";

export interface HandlerOptions extends Credentials, GuardOptions {
  /** The apps, each under its `appName`. A function is asked at each request. */
  readonly runners: readonly Runner[] | (() => readonly Runner[]);
  readonly limits?: Partial<ServerLimits> | undefined;
  /** Told the cause of each failure, which no client is. Default: `console.error`. */
  readonly onError?: ErrorListener | undefined;
  /** Answers the paths that the API does not have, after the `Host` and `Origin` checks. It needs no credential. */
  readonly fallback?: ((request: Request) => Response | Promise<Response>) | undefined;
}

export interface FetchHandler {
  /** `bindings` is what the HTTP server passes beside the request, if anything. */
  (request: Request, bindings?: object): Promise<Response>;
  /** Whether it has a token or an `authenticate` handler, without which it serves loopback only. */
  readonly hasCredential: boolean;
}

const API_PATHS = ["/run", "/run_sse", "/list-apps", "/version", "/apps/*"];

/** Google ADK's REST API, as a fetch handler. */
export function createHandler(options: HandlerOptions): FetchHandler {
  const { runners, allowedOrigins = [], fallback, onError = logError } = options;
  const hasCredential = options.token !== undefined || options.authenticate !== undefined;
  const guard = guardBy(options, hasCredential);
  const accessOf = accessBy(options);
  const service: Service = {
    runners: typeof runners === "function" ? runners : () => runners,
    limits: limitsFrom(options.limits),
    onError,
  };
  const fail = (error: unknown, exchange: Exchange): Response => {
    const { body, status, headers = {} } = failureOf(error, signalOf(exchange), onError);
    return Response.json(body, { status, headers });
  };

  const routes: Routes = new Hono();
  routes.onError(fail);
  // Ahead of every check: a load balancer's probe has no credential, and names the replica by its address.
  routes.get("/health", (exchange) => exchange.json({ status: "ok" }));
  if (allowedOrigins.length > 0) routes.use(cors({ origin: [...allowedOrigins], credentials: true }));
  routes.use(async (exchange, next) => {
    guard(exchange.req.raw, exchange.env.incoming?.socket.remoteAddress);
    // Hono hands `onError` only what is an `Error`, and a user's code may throw anything.
    return next().catch((thrown: unknown) => fail(thrown, exchange));
  });
  for (const path of API_PATHS) {
    routes.use(path, async (exchange, next) => {
      exchange.set("access", await accessOf(exchange.req.raw));
      await next();
    });
  }
  addRunRoutes(routes, service);
  addAppRoutes(routes, service);
  addSessionRoutes(routes, service);
  addArtifactRoutes(routes, service);
  routes.notFound((exchange) => fallback?.(exchange.req.raw) ?? fail(new HttpError(404, "Not Found"), exchange));

  const handle = async (request: Request, bindings: object = {}): Promise<Response> => routes.fetch(request, bindings);
  return Object.assign(handle, { hasCredential });
}

function logError(error: unknown, id: string): void {
  console.error(`request ${id} failed:`, error);
}

import type { IncomingMessage } from "node:http";
import type { Context, Hono } from "hono";
import type { SessionKey } from "../core/store.js";
import type { Runner } from "../runner.js";
import type { Access } from "./access.js";
import { type Body, readBody } from "./body.js";
import { type ErrorListener, HttpError } from "./failure.js";
import type { ServerLimits } from "./limits.js";

/** What `listen` takes straight from the socket, which costs far less than the same from a `Request`. */
export interface Connection {
  readonly body: AsyncIterable<Uint8Array>;
  readonly signal: AbortSignal;
  disconnect(): void;
}

export interface Bindings {
  readonly connection?: Connection;
  /** Set by Hono's adapter for Node. */
  readonly incoming?: IncomingMessage;
}

type Env = { Bindings: Bindings; Variables: { access: Access } };

export type Routes = Hono<Env>;

/** One request, and its response. */
export type Exchange = Context<Env>;

/** What every route shares. */
export interface Service {
  runners(): readonly Runner[];
  readonly limits: ServerLimits;
  readonly onError: ErrorListener;
}

export const SESSIONS = "/apps/:app/users/:user/sessions";
export const SESSION = `${SESSIONS}/:session`;

/** Aborts when the client leaves. */
export function signalOf({ env, req }: Exchange): AbortSignal {
  return env.connection?.signal ?? req.raw.signal;
}

export function bodyOf({ env, req }: Exchange, { limits }: Service): Promise<Body> {
  return readBody(env.connection?.body ?? req.raw.body, Number(req.header("content-length")), limits);
}

export function runnerNamed(appName: string | undefined, service: Service): Runner {
  const runner = service.runners().find((one) => one.appName === appName);
  if (!runner) throw new HttpError(404, `there is no app ${JSON.stringify(appName)}`);
  return runner;
}

/** The app and the user that the path names, if the caller may reach them. */
export function userOf(exchange: Exchange, service: Service): { runner: Runner; userId: string } {
  const userId = exchange.req.param("user") ?? "";
  exchange.get("access").checkUser(userId);
  return { runner: runnerNamed(exchange.req.param("app"), service), userId };
}

export function sessionOf(exchange: Exchange, service: Service): { runner: Runner; key: SessionKey } {
  const { runner, userId } = userOf(exchange, service);
  return { runner, key: { appName: runner.appName, userId, sessionId: exchange.req.param("session") ?? "" } };
}

export async function requireSession(runner: Runner, key: SessionKey): Promise<void> {
  if (!(await runner.sessions.has(key))) throw noSession(key);
}

export function noSession({ sessionId }: SessionKey): HttpError {
  return new HttpError(404, `Session not found: ${sessionId}`);
}

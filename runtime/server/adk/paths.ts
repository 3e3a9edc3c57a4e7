import type { SessionKey } from "../../core/store.js";
import type { Runner } from "../../runner.js";
import type { Exchange } from "../exchange.js";
import type { Fields } from "./fields.js";

export const USER = "/apps/:app/users/:user";
export const SESSIONS = `${USER}/sessions`;
export const SESSION = `${SESSIONS}/:session`;

/** A user's id, a session's id and an artifact's name of this length fit in Node's 16 KiB of headers, encoded. */
const LONGEST_SEGMENT = 512;

/** The app and the user that the path names, if the caller may reach them. */
export function userOf(exchange: Exchange): { runner: Runner; userId: string } {
  const userId = exchange.param("user");
  exchange.access.checkUser(userId);
  return { runner: exchange.service.runnerNamed(exchange.param("app")), userId };
}

export function sessionOf(exchange: Exchange): { runner: Runner; key: SessionKey } {
  const { runner, userId } = userOf(exchange);
  return { runner, key: { appName: runner.appName, userId, sessionId: exchange.param("session") } };
}

/** The name of something new, which later requests must be able to write as one segment of a path. */
export function segmentFrom(body: Fields, field: string): string {
  const name = body.name(field);
  if (name === "." || name === "..") body.refuse(field, `cannot be "${name}", which a URL cannot hold`);
  if (/\p{Surrogate}/u.test(name)) body.refuse(field, "has a lone surrogate, which a URL cannot hold");
  if (name.length > LONGEST_SEGMENT) body.refuse(field, `is longer than ${LONGEST_SEGMENT} characters`);
  return name;
}

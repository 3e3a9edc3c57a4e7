import type { SessionKey } from "../../../core/store.js";
import type { Runner } from "../../../runner.js";
import type { Exchange } from "../../exchange.js";

export const USER = "/apps/:app/users/:user";
export const SESSIONS = `${USER}/sessions`;
export const SESSION = `${SESSIONS}/:session`;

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

import { randomUUID } from "node:crypto";
import type { JsonObject } from "../../../core/json.js";
import type { SessionKey, SessionSummary } from "../../../core/store.js";
import type { Runner } from "../../../runner.js";
import { getOwn, isRecord } from "../../../values/json.js";
import { noSession, requireSession } from "../../admission/admission.js";
import type { Exchange } from "../../exchange.js";
import { HttpError } from "../../failure.js";
import { type Route, route } from "../../protocol.js";
import { Fields } from "../../request/fields.js";
import { arrayPieces, jsonBody, objectPieces } from "../../response/json-pieces.js";
import { storedResponse } from "../../response/sliced-response.js";
import { importedEvents, withoutAdkKeys } from "./imported/events.js";
import { SESSION, SESSIONS, sessionOf, USER, userOf } from "./paths.js";
import { wireEvent } from "./to-wire.js";

export const sessionRoutes: readonly Route[] = [
  route("GET", SESSIONS, (exchange) => {
    const { runner, userId } = userOf(exchange);
    const { appName } = runner;
    const wireSummary = ({ sessionId: id, state, lastUpdateTime }: SessionSummary): object => ({
      id,
      appName,
      userId,
      state,
      events: [],
      lastUpdateTime,
    });
    return storedResponse(exchange, async () => jsonBody(arrayPieces(await runner.sessions.list(userId), wireSummary)));
  }),

  route("POST", SESSIONS, async (exchange) => {
    const { runner, userId } = userOf(exchange);
    const body = new Fields(await exchange.body());
    const key = { appName: runner.appName, userId, sessionId: body.string("sessionId") || randomUUID() };
    return create(exchange, runner, key, body.data("state") ?? {}, body.objects("events"));
  }),

  route("POST", SESSION, async (exchange) => {
    const { runner, key } = sessionOf(exchange);
    const body = await exchange.body();
    // ADK's Python clients send the state itself, and its JavaScript clients `{ state }`.
    const mayWrap = Object.keys(body).length === 1 && !getOwn(runner.agent.stateSchema, "state");
    return create(exchange, runner, key, (mayWrap && isRecord(body.state) ? body.state : body) as JsonObject, []);
  }),

  route("GET", SESSION, (exchange) => {
    const { runner, key } = sessionOf(exchange);
    return sessionResponse(exchange, runner, key);
  }),

  route("PATCH", SESSION, async (exchange) => {
    const { runner, key } = sessionOf(exchange);
    const body = new Fields(await exchange.body());
    const state = body.data("stateDelta") ?? body.refuse("stateDelta");
    exchange.access.checkState(state, runner.agent.stateSchema);
    await requireSession(runner, key);
    await runner.sessions.setState(key, state, exchange.signal);
    return sessionResponse(exchange, runner, key);
  }),

  route("POST", `${SESSION}/rewind`, async (exchange) => {
    const { runner, key } = sessionOf(exchange);
    const invocationId = new Fields(await exchange.body()).name("rewindBeforeInvocationId");
    await requireSession(runner, key);
    await runner.sessions.rewind(key, invocationId, exchange.signal);
    return sessionResponse(exchange, runner, key);
  }),

  route("DELETE", SESSION, async (exchange) => {
    const { runner, key } = sessionOf(exchange);
    if (await runner.sessions.has(key)) await runner.sessions.delete(key, exchange.signal);
    return exchange.http.json(null);
  }),

  // There is nothing to add, since each finished turn is in memory already.
  route("PATCH", `${USER}/memory`, async (exchange) => {
    const { runner, userId } = userOf(exchange);
    await requireSession(runner, { userId, sessionId: new Fields(await exchange.body()).name("sessionId") });
    return exchange.http.json(null);
  }),
];

async function create(
  exchange: Exchange,
  runner: Runner,
  key: SessionKey,
  state: JsonObject,
  supplied: readonly Fields[],
): Promise<Response> {
  const { agent } = runner;
  exchange.access.checkState(state, agent.stateSchema);
  if (supplied.length > 0) exchange.access.checkSuppliesEvents();
  const firstState = supplied.length > 0 ? withoutAdkKeys(state, agent.stateSchema) : state;
  if (!(await runner.sessions.create(key, firstState, importedEvents(supplied, agent)))) {
    throw new HttpError(409, `Session already exists: ${key.sessionId}`);
  }
  return sessionResponse(exchange, runner, key, Date.now() / 1000);
}

function sessionResponse(exchange: Exchange, runner: Runner, key: SessionKey, createdAt?: number): Promise<Response> {
  return storedResponse(exchange, async () => {
    const session = await runner.sessions.get(key);
    if (!session) throw noSession(key);
    const { id, appName, userId, state, events } = session;
    const lastUpdateTime =
      events.at(-1)?.timestamp ?? createdAt ?? (await runner.store.listSessions(key, id))[0]?.lastUpdateTime;
    const shown = events.map((event) => exchange.access.shown(event)).filter((event) => event !== undefined);
    const eventPieces = arrayPieces(shown, wireEvent);
    return jsonBody(objectPieces({ id, appName, userId, state: state.all(), lastUpdateTime }, "events", eventPieces));
  });
}

import { randomUUID } from "node:crypto";
import type { SessionKey } from "../../core/store.js";
import type { Runner } from "../../runner.js";
import { getOwn, isRecord } from "../../values/json.js";
import {
  bodyOf,
  type Exchange,
  noSession,
  type Routes,
  requireSession,
  SESSION,
  SESSIONS,
  type Service,
  sessionOf,
  signalOf,
  userOf,
} from "../exchange.js";
import { HttpError } from "../failure.js";
import { Fields } from "./fields.js";
import { eventFrom } from "./from-wire.js";
import { wireEvent } from "./to-wire.js";

export function addSessionRoutes(routes: Routes, service: Service): void {
  routes.get(SESSIONS, async (exchange) => {
    const { runner, userId } = userOf(exchange, service);
    const { appName } = runner;
    const sessions = await runner.sessions.list(userId);
    return exchange.json(
      sessions.map(({ sessionId: id, state, lastUpdateTime }) => ({
        id,
        appName,
        userId,
        state,
        events: [],
        lastUpdateTime,
      })),
    );
  });

  routes.post(SESSIONS, async (exchange) => {
    const { runner, userId } = userOf(exchange, service);
    const body = new Fields(await bodyOf(exchange, service));
    const key = { appName: runner.appName, userId, sessionId: body.string("sessionId") || randomUUID() };
    return create(exchange, runner, key, body.data("state") ?? {}, body.objects("events"));
  });

  routes.post(SESSION, async (exchange) => {
    const { runner, key } = sessionOf(exchange, service);
    const body = await bodyOf(exchange, service);
    // ADK's Python clients send the state itself, and its JavaScript clients `{ state }`.
    const mayWrap = Object.keys(body).length === 1 && !getOwn(runner.agent.stateSchema, "state");
    return create(exchange, runner, key, mayWrap && isRecord(body.state) ? body.state : body, []);
  });

  routes.get(SESSION, async (exchange) => {
    const { runner, key } = sessionOf(exchange, service);
    return exchange.json(await wireSession(runner, key));
  });

  routes.patch(SESSION, async (exchange) => {
    const { runner, key } = sessionOf(exchange, service);
    const body = new Fields(await bodyOf(exchange, service));
    const state = body.data("stateDelta") ?? body.refuse("stateDelta");
    exchange.get("access").checkState(state, runner.agent.stateSchema);
    await requireSession(runner, key);
    await runner.sessions.setState(key, state, signalOf(exchange));
    return exchange.json(await wireSession(runner, key));
  });

  routes.delete(SESSION, async (exchange) => {
    const { runner, key } = sessionOf(exchange, service);
    if (await runner.sessions.has(key)) await runner.sessions.delete(key, signalOf(exchange));
    return exchange.json(null);
  });

  // Each finished turn is in memory already.
  routes.patch("/apps/:app/users/:user/memory", async (exchange) => {
    const { runner, userId } = userOf(exchange, service);
    const sessionId = new Fields(await bodyOf(exchange, service)).name("sessionId");
    await requireSession(runner, { appName: runner.appName, userId, sessionId });
    return exchange.json(null);
  });
}

async function create(
  exchange: Exchange,
  runner: Runner,
  key: SessionKey,
  state: object,
  supplied: readonly Fields[],
): Promise<Response> {
  const { stateSchema } = runner.agent;
  const access = exchange.get("access");
  access.checkState(state, stateSchema);
  if (supplied.length > 0) access.checkSuppliesEvents();
  const events = supplied.map((event) => eventFrom(event, stateSchema));
  if (!(await runner.sessions.create(key, state, events))) {
    throw new HttpError(409, `Session already exists: ${key.sessionId}`);
  }
  return exchange.json(await wireSession(runner, key, Date.now() / 1000));
}

async function wireSession(runner: Runner, key: SessionKey, createdAt?: number): Promise<object> {
  const session = await runner.sessions.get(key);
  if (!session) throw noSession(key);
  const { id, appName, userId, state, events } = session;
  const lastUpdateTime =
    events.at(-1)?.timestamp ?? createdAt ?? (await runner.store.listSessions(key, id))[0]?.lastUpdateTime;
  return { id, appName, userId, state: state.all(), events: events.map(wireEvent), lastUpdateTime };
}

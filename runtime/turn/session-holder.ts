import type { Agent } from "../core/agent.js";
import type { Locals } from "../core/context.js";
import { AdkError, isRefusal, refusing } from "../core/error.js";
import type { JsonObject } from "../core/json.js";
import { type OpenSession, type SessionKey, type Store, sessionKeyText } from "../core/store.js";
import { type CachedLog, LogCache } from "../session/log-cache.js";
import type { SessionLog } from "../session/session-log.js";
import { checkIds } from "../session/sessions.js";
import { LiveState } from "../session/state/live-state.js";
import { currentSpans } from "../tracing/provider.js";
import type { Spans } from "../tracing/spans.js";
import type { Cancellation } from "./cancellation.js";
import { sessionDeleted } from "./cancelled.js";
import { beginInvocation, type EventSink, type Invocation, type InvocationSetup } from "./invocation.js";
import { planTurn, replacedRun, type Turn, type TurnRequest } from "./plan-turn.js";

/** A session that is held, with its log up to date. */
export interface Held {
  readonly key: SessionKey;
  readonly session: OpenSession;
  readonly cached: CachedLog;
  readonly sharedState: JsonObject;
  readonly locals: Locals;
  readonly spans: Spans | undefined;
}

/** A turn, and the log that it runs on. */
export interface Planned {
  readonly turn: Turn;
  readonly log: SessionLog;
}

/** Takes one runner's sessions from its store, each for one piece of work at a time, and sets turns up on them. */
export class SessionHolder {
  /** The work that holds a session, or waits for one. */
  readonly running = new Map<Cancellation, Promise<unknown>>();
  isClosed = false;
  readonly #logs = new LogCache();

  constructor(
    readonly agent: Agent,
    readonly agents: ReadonlyMap<string, Agent>,
    readonly store: Store,
  ) {}

  async hold<T>(
    key: SessionKey,
    locals: Locals,
    cancellation: Cancellation,
    work: (held: Held) => Promise<T>,
  ): Promise<T> {
    if (this.isClosed) throw new AdkError("config", "the runner is closed");
    const held = currentSpans().then((tracer) => {
      const spans = tracer?.hiding(locals);
      const whileHeld = (): Promise<T> => this.#whileHeld({ key, locals, spans }, cancellation, work);
      return spans ? spans.run(key.appName, key.sessionId, whileHeld) : whileHeld();
    });
    this.running.set(cancellation, held);
    try {
      return await held;
    } finally {
      this.running.delete(cancellation);
    }
  }

  /** Decides what a request means, or refuses it. */
  async plan({ key, session, cached }: Held, request: TurnRequest, sink: EventSink): Promise<Planned> {
    const { agent, agents, store } = this;
    const plan = (log: SessionLog): Turn => refusing(() => planTurn(request, log, agent, agents));
    const replaced = refusing(() => replacedRun(request, cached.log));
    if (replaced === undefined && !cached.log.unfinishedRewind) return { turn: plan(cached.log), log: cached.log };
    const { planAfterRewind } = await import("./rewinding-turn.js");
    const setting = { key, store, session, schema: agent.stateSchema, agents };
    return planAfterRewind(setting, cached, replaced, plan, sink, request.runId);
  }

  invoke(
    { key, session, sharedState, locals, spans }: Held,
    { turn, log }: Planned,
    given: Pick<InvocationSetup, "stream" | "sink" | "durability"> & Partial<Pick<InvocationSetup, "pending">>,
  ): Invocation {
    const { agent, agents, store } = this;
    const state = new LiveState(agent.stateSchema, log.state, sharedState);
    const pending = log.pause?.actions.requestedToolConfirmations ?? {};
    const { invocationId: id, userContent, scopes } = turn;
    return beginInvocation({
      id,
      key,
      userContent,
      scopes,
      state,
      log,
      store,
      session,
      pending,
      agents,
      locals,
      spans,
      ...given,
    });
  }

  async #whileHeld<T>(
    given: Pick<Held, "key" | "locals" | "spans">,
    cancellation: Cancellation,
    work: (held: Held) => Promise<T>,
  ): Promise<T> {
    cancellation.throwIfCancelled();
    const { key } = given;
    await checkIds(key, this.store);
    const onEvicted = (): void => cancellation.cancel(sessionDeleted());
    const session = await this.store.openSession(key, cancellation.signal, { onEvicted });
    const keyText = sessionKeyText(key);
    const cached = this.#logs.take(keyText, session.incarnation);
    try {
      const { events, sharedState } = await session.read(cached.log.stored.length);
      cached.log = cached.log.with(events);
      return await work({ ...given, session, cached, sharedState });
    } catch (error) {
      // A request that is refused leaves nothing behind, not even the session that opening it has made.
      if (session.isNew && isRefusal(error) && cached.log.stored.length === 0) await session.delete();
      throw error;
    } finally {
      this.#logs.keep(keyText, cached);
      await session.release();
    }
  }
}

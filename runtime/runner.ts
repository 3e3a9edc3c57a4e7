import type { Agent } from "./core/agent.js";
import type { GivenLocals } from "./core/context.js";
import { AdkError, type AdkErrorOptions, isRefusal, refusing } from "./core/error.js";
import type { Event } from "./core/event.js";
import type { AnyState } from "./core/state.js";
import { type Store, sessionKeyText } from "./core/store.js";
import { checkRunnerSandboxes } from "./sandbox/runner-check.js";
import { LiveState } from "./session/live-state.js";
import { LogCache } from "./session/log-cache.js";
import type { SessionLog } from "./session/session-log.js";
import { checkIds, keyOf, type SessionAddress, Sessions } from "./session/sessions.js";
import { InMemoryStore } from "./stores/in-memory.js";
import { currentSpans } from "./tracing/provider.js";
import { Cancellation } from "./turn/cancellation.js";
import { EventChannel } from "./turn/event-channel.js";
import { beginInvocation, type EventSink, type InvocationSetup } from "./turn/invocation.js";
import { planTurn, type Turn, type TurnRequest } from "./turn/plan-turn.js";
import { agentsFrom } from "./turn/reachable.js";
import { type RunResult, runTurn } from "./turn/run-turn.js";

export interface RunnerOptions<Output, S> {
  readonly appName: string;
  readonly agent: Agent<Output, S>;
  /** Default: a store in memory. */
  readonly store?: Store | undefined;
}

export interface RunRequest<S = AnyState> extends SessionAddress, TurnRequest, GivenLocals {
  readonly state?: Partial<S> | undefined;
  /** Whether models are asked to stream, which adds `partial` events. Default: true for `run`, false for `ask`. */
  readonly stream?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Runs an agent's turns, and keeps its sessions in a store. Two runs on one session queue. */
export class Runner<Output = unknown, S = unknown> implements AsyncDisposable {
  readonly appName: string;
  readonly agent: Agent<Output, S>;
  readonly store: Store;
  readonly sessions: Sessions<S>;
  readonly #agents: ReadonlyMap<string, Agent>;
  readonly #logs = new LogCache();
  readonly #running = new Map<Cancellation, Promise<unknown>>();
  #closed = false;

  constructor({ appName, agent, store = new InMemoryStore() }: RunnerOptions<Output, S>) {
    this.appName = appName;
    this.agent = agent;
    this.store = store;
    this.#agents = agentsFrom(agent, ({ subAgents }) => subAgents);
    checkRunnerSandboxes(this.#agents.values(), store);
    this.sessions = new Sessions(appName, store, agent.stateSchema, this.#agents);
  }

  /** One turn's events, each committed before it is yielded. Leaving the loop early cancels the run. */
  async *run(request: RunRequest<S>): AsyncGenerator<Event, RunResult<Output>> {
    const channel = new EventChannel();
    const cancellation = new Cancellation();
    cancellation.signal.addEventListener("abort", () => channel.stopHoldingBack());
    const result = this.#track(request, request.stream ?? true, cancellation, channel.send);
    let finished = false;
    const finish = (): void => {
      finished = true;
      channel.close();
    };
    const settled = result.then(finish, finish);
    try {
      for (let event = await channel.next(); event; event = await channel.next()) yield event;
      return await result;
    } finally {
      if (!finished) cancellation.cancel(cancelled("its reader left"));
      await settled;
    }
  }

  /** One turn, run to its end or to a pause. */
  ask(request: RunRequest<S>): Promise<RunResult<Output>> {
    return this.#track(request, request.stream ?? false, new Cancellation(), () => undefined);
  }

  /** Resolves once no run is under way. */
  async idle(): Promise<void> {
    while (this.#running.size > 0)
      await Promise.allSettled(this.#running.values()).then(() => new Promise(setImmediate));
  }

  /** Cancels the runs under way and frees what the tools hold. The store stays open: it may be shared. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const cancellation of this.#running.keys()) cancellation.cancel(cancelled("the runner closed"));
    await Promise.allSettled(this.#running.values());
    await Promise.all([...this.#agents.values()].map((agent) => agent.close?.()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #track(
    request: RunRequest<S>,
    stream: boolean,
    cancellation: Cancellation,
    sink: EventSink,
  ): Promise<RunResult<Output>> {
    if (this.#closed) throw new AdkError("config", "the runner is closed");
    const { signal } = request;
    const abort = (): void => cancellation.cancel(cancelled("its signal aborted", { cause: signal?.reason }));
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    const turn = currentSpans().then((tracer) => {
      const spans = tracer?.hiding(request.locals ?? {});
      const work = (): Promise<RunResult<unknown>> => this.#turn(request, { stream, sink, spans }, cancellation);
      return spans ? spans.run(this.appName, request.sessionId, work) : work();
    });
    this.#running.set(cancellation, turn);
    try {
      // Each output was validated against the schema that `Output` was generated from.
      return (await turn) as RunResult<Output>;
    } finally {
      this.#running.delete(cancellation);
      signal?.removeEventListener("abort", abort);
    }
  }

  async #turn(
    request: RunRequest<S>,
    reporting: Pick<InvocationSetup, "stream" | "sink" | "spans">,
    cancellation: Cancellation,
  ): Promise<RunResult<unknown>> {
    cancellation.throwIfCancelled();
    const { store, agent } = this;
    const key = keyOf(this.appName, request);
    await checkIds(key, store);
    const onEvicted = (): void =>
      cancellation.cancel(cancelled("its session was deleted", { code: "session_deleted" }));
    const session = await store.openSession(key, cancellation.signal, { onEvicted });
    const keyText = sessionKeyText(key);
    const cached = this.#logs.take(keyText, session.incarnation);
    try {
      const { events, sharedState } = await session.read(cached.log.stored.length);
      cached.log = cached.log.with(events);
      const agents = this.#agents;
      const plan = (log: SessionLog): Turn => refusing(() => planTurn(request, log, agent, agents));
      const replaced = request.messageId === undefined ? undefined : cached.log.messageRuns.get(request.messageId);
      let planned: { turn: Turn; log: SessionLog };
      if (replaced === undefined && !cached.log.unfinishedRewind) {
        planned = { turn: plan(cached.log), log: cached.log };
      } else {
        const { planAfterRewind } = await import("./turn/rewinding-turn.js");
        const setting = { key, store, session, schema: agent.stateSchema, agents };
        planned = await planAfterRewind(setting, cached, replaced, plan, reporting.sink);
      }
      const { turn, log } = planned;
      const state = new LiveState(agent.stateSchema, log.state, sharedState);
      const pending = log.pause?.actions.requestedToolConfirmations ?? {};
      const { invocationId: id, userContent, scopes } = turn;
      const setup = { id, key, userContent, scopes, state, log, store, session, pending, agents, ...reporting };
      const invocation = beginInvocation({ ...setup, locals: request.locals ?? {} });
      return await runTurn(invocation, turn, request.state ?? {}, cancellation);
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

function cancelled(why: string, options?: AdkErrorOptions): AdkError {
  return new AdkError("agent", `the run was cancelled: ${why}`, options);
}

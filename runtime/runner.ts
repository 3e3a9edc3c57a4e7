import type { Agent } from "./core/agent.js";
import type { GivenLocals } from "./core/context.js";
import type { Event } from "./core/event.js";
import type { BackgroundOptions, RunQueue } from "./core/run.js";
import type { AnyState } from "./core/state.js";
import type { Store } from "./core/store.js";
import { RunsLoader } from "./runs/loader.js";
import { type ContinueOptions, Runs } from "./runs/runs.js";
import { checkRunnerSandboxes } from "./sandbox/grants/runner-check.js";
import { keyOf, type SessionAddress, Sessions } from "./session/sessions.js";
import { InMemoryStore } from "./stores/in-memory.js";
import { Cancellation } from "./turn/cancellation.js";
import { cancelAtSignal, cancelled } from "./turn/cancelled.js";
import { EventChannel } from "./turn/event-channel.js";
import type { EventSink } from "./turn/invocation.js";
import { runInTheWay, type TurnRequest } from "./turn/plan-turn.js";
import { agentsFrom } from "./turn/reachable.js";
import { recordRequest, takeState } from "./turn/record-request.js";
import { type RunResult, runTurn } from "./turn/run-turn.js";
import { type Held, SessionHolder } from "./turn/session-holder.js";

export interface RunnerOptions<Output, S> {
  readonly appName: string;
  readonly agent: Agent<Output, S>;
  /** Default: a store in memory. */
  readonly store?: Store | undefined;
  /** Takes background runs to workers. Default: this process runs them. */
  readonly queue?: RunQueue | undefined;
}

export interface RunRequest<S = AnyState> extends SessionAddress, TurnRequest, GivenLocals, BackgroundOptions {
  readonly state?: Partial<S> | undefined;
  /** Whether models are asked to stream, which adds `partial` events. Default: true for `run`, false for `ask`. */
  readonly stream?: boolean | undefined;
  /** Makes the run durable, and lets it go on without its caller: `signal` then stops only the waiting. */
  readonly background?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Runs an agent's turns, and keeps its sessions in a store. Two runs on one session queue. */
export class Runner<Output = unknown, S = unknown> implements AsyncDisposable {
  readonly appName: string;
  readonly agent: Agent<Output, S>;
  readonly store: Store;
  readonly sessions: Sessions<S>;
  readonly runs: Runs<Output>;
  readonly #holder: SessionHolder;
  readonly #durable: RunsLoader;

  constructor({ appName, agent, store = new InMemoryStore(), queue }: RunnerOptions<Output, S>) {
    this.appName = appName;
    this.agent = agent;
    this.store = store;
    const agents = agentsFrom(agent, ({ subAgents }) => subAgents);
    checkRunnerSandboxes(agents.values(), store);
    this.#holder = new SessionHolder(agent, agents, store);
    this.#durable = new RunsLoader(this.#holder, queue);
    this.sessions = new Sessions(appName, store, agent.stateSchema, agents);
    this.runs = new Runs(appName, store, this.#durable);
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

  /** Starts a background run, and resolves once its request is stored. */
  start(request: RunRequest<S>): Promise<{ readonly runId: string }> {
    return this.#underSignal(request.signal, new Cancellation(), async (cancellation) => {
      const stored = { ...request, stream: request.stream ?? false, background: true };
      const durable = await this.#durable.load();
      const { key } = await durable.submit(keyOf(this.appName, request), stored, request.locals ?? {}, cancellation);
      return { runId: key.runId };
    });
  }

  /** Goes on with the background runs that were interrupted, as after a restart. It resolves when they have all stopped. */
  async continueRuns({
    concurrency = 16,
    ...options
  }: ContinueOptions & { readonly concurrency?: number } = {}): Promise<void> {
    const runs = (await this.runs.interrupted()).values();
    const work = async (): Promise<void> => {
      for (const run of runs)
        if (this.#holder.isClosed || (await this.runs.continue(run, options)) === "running") return;
    };
    await Promise.all(Array.from({ length: concurrency }, work));
  }

  /** Resolves once no run is under way. */
  async idle(): Promise<void> {
    const { running } = this.#holder;
    while (running.size > 0) await Promise.allSettled(running.values()).then(() => new Promise(setImmediate));
  }

  /**
   * Cancels the runs under way, but for durable ones, which can be continued, and frees what the tools hold. The store
   * stays open: it may be shared.
   */
  async close(): Promise<void> {
    const { running, agents } = this.#holder;
    this.#holder.isClosed = true;
    const handedOver = this.runs.handOver(0);
    for (const cancellation of running.keys()) cancellation.cancel(cancelled("the runner closed"));
    await Promise.allSettled([handedOver, ...running.values()]);
    await Promise.all([...agents.values()].map((agent) => agent.close?.()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #track(
    request: RunRequest<S>,
    stream: boolean,
    cancellation: Cancellation,
    sink: EventSink,
  ): Promise<RunResult<Output>> {
    const turn = this.#underSignal(request.signal, cancellation, () =>
      this.#turn({ ...request, stream }, cancellation, sink),
    );
    // Each output was validated against the schema that `Output` was generated from.
    return turn as Promise<RunResult<Output>>;
  }

  async #underSignal<T>(
    signal: AbortSignal | undefined,
    cancellation: Cancellation,
    work: (cancellation: Cancellation) => Promise<T>,
  ): Promise<T> {
    const forget = cancelAtSignal(cancellation, signal);
    try {
      return await work(cancellation);
    } finally {
      forget?.();
    }
  }

  async #turn(
    request: RunRequest<S> & { stream: boolean },
    cancellation: Cancellation,
    sink: EventSink,
  ): Promise<RunResult<unknown>> {
    const key = keyOf(this.appName, request);
    const { locals = {}, message } = request;
    let isDurable = request.runId !== undefined || request.background === true;
    while (!isDurable) {
      const found = await this.#holder.hold(key, locals, cancellation, async (held) => {
        const { log } = held.cached;
        // The answer to a durable run's pause is part of that run.
        isDurable = message === undefined && log.pause !== undefined && log.durableRun !== undefined;
        return isDurable
          ? undefined
          : (runInTheWay(log, request) ?? this.#plainTurn(held, request, cancellation, sink));
      });
      if (typeof found === "object") return found;
      if (found)
        await this.#durable.attend(cancellation, (runs) => runs.seeOut({ ...key, runId: found }, locals, cancellation));
    }
    return this.#durable.attend(cancellation, async (runs) => {
      const events = runs.read(await runs.submit(key, request, locals, cancellation), request.stream, cancellation);
      for (;;) {
        const { done, value } = await events.next();
        if (done) return value;
        await sink(value);
      }
    });
  }

  async #plainTurn(
    held: Held,
    request: RunRequest<S> & { stream: boolean },
    cancellation: Cancellation,
    sink: EventSink,
  ): Promise<RunResult<unknown>> {
    const planned = await this.#holder.plan(held, request, sink);
    const invocation = this.#holder.invoke(held, planned, { stream: request.stream, sink });
    await recordRequest(invocation, planned.turn, takeState(invocation, planned.turn, request.state ?? {}));
    return runTurn(invocation, planned.turn, cancellation);
  }
}

import type { Locals } from "../core/context.js";
import { AdkError, failureIdOf } from "../core/error.js";
import type { Event } from "../core/event.js";
import type { RunKey, RunQueue, RunStatus } from "../core/run.js";
import { type RunStore, type SessionKey, sessionKeyText } from "../core/store.js";
import type { Cancellation } from "../turn/cancellation.js";
import { runInTheWay } from "../turn/plan-turn.js";
import type { RunResult } from "../turn/run-turn.js";
import type { SessionHolder } from "../turn/session-holder.js";
import { fitsInUrl, URL_NAME_RULE } from "../values/names.js";
import { onAbort } from "../values/on-abort.js";
import type { Attempt } from "./attempt.js";
import { Attempts } from "./attempts.js";
import { type Accepted, beginRun, continueRun, type DurableRequest, refuse } from "./durable-turn.js";
import { follow, forReader, isForReaders } from "./follow.js";
import { RunRecord } from "./run-record.js";

const CANCEL_WAIT_MS = 2000;

/** An attempt that a request has begun. `done` gives nothing if it had no run to run. */
interface Own {
  readonly attempt: Attempt;
  readonly done: Promise<RunResult<unknown> | undefined>;
}

/** A run as its caller finds it: the events that the caller has missed, and then the rest. */
export interface Joined {
  readonly key: RunKey;
  readonly record: RunRecord;
  readonly missed: readonly Event[];
  readonly known: number;
  readonly lastId: string;
  readonly own?: Own | undefined;
}

/** Starts, joins, continues and cancels one runner's durable runs. */
export class DurableRuns {
  readonly attempts: Attempts;
  readonly #holder: SessionHolder;
  readonly #store: RunStore;
  readonly #queue: RunQueue | undefined;
  /** The background runs that this process will go on with, should the one that has them stop. */
  readonly #awaited = new Set<string>();

  constructor(holder: SessionHolder, store: RunStore, queue: RunQueue | undefined) {
    this.#holder = holder;
    this.#store = store;
    this.#queue = queue;
    this.attempts = new Attempts(holder, store);
  }

  /** Resolves once the request is stored, or is found to have been. While it waits for its session, `cancellation` withdraws it. */
  async submit(key: SessionKey, request: DurableRequest, locals: Locals, cancellation: Cancellation): Promise<Joined> {
    const joined = await this.#startOrJoin(key, request, locals, cancellation);
    const { own, record } = joined;
    if (record.isBackground)
      own?.done.catch(
        (error: unknown) =>
          own.attempt.cancellation.cancelled || own.attempt.isHandingOver || request.onError?.(error, joined.key),
      );
    return joined;
  }

  async #startOrJoin(
    key: SessionKey,
    request: DurableRequest,
    locals: Locals,
    cancellation: Cancellation,
  ): Promise<Joined> {
    const { runId } = request;
    if (runId !== undefined && (typeof runId !== "string" || runId === "" || !fitsInUrl(runId)))
      throw refuse(`a run's id must be text that is not empty, ${URL_NAME_RULE}`);
    // A live run holds its session, so a request that repeats it must be known without that.
    if (runId !== undefined && (await this.#store.find(key))?.runId === runId) {
      const repeated = repeatIn(await this.#store.readEvents(key, 0), key, request);
      if (repeated) return this.#revive(repeated, locals);
    }
    for (;;) {
      const found = await this.#offer(key, request, locals, cancellation);
      if (typeof found !== "string") return found.own ? found : this.#revive(found, locals);
      await this.seeOut({ ...key, runId: found }, locals, cancellation);
    }
  }

  /** Waits for a background run that is in a new message's way, and continues it unless a worker will. */
  async seeOut(key: RunKey, locals: Locals, cancellation: Cancellation): Promise<void> {
    const joined = joinedAt(await this.#store.readEvents(key, 0), key, Number.POSITIVE_INFINITY);
    if (joined) for await (const _ of this.#follow(this.#revive(joined, locals), false, cancellation));
  }

  /** The run after one of its session's events, or from its start. Nothing means that there is no such run. */
  async join(key: RunKey, after?: string): Promise<Joined | undefined> {
    const events = await this.#store.readEvents(key, 0);
    const index = events.findLastIndex(({ id }) => id === after);
    const joined = joinedAt(events, key, index + 1);
    if (joined && index < 0 && after !== undefined)
      throw refuse(`this session has no event with the id ${JSON.stringify(after)}`);
    return joined;
  }

  /** The rest of a run's events, and then what it gives or throws. */
  async *read(
    joined: Joined,
    wantsPieces: boolean,
    cancellation: Cancellation,
  ): AsyncGenerator<Event, RunResult<unknown>> {
    const { own, record } = joined;
    // A run that is not in the background belongs to the caller whose process runs it.
    const stop = (): void => own?.attempt.cancellation.cancel(cancellation.signal.reason);
    const forget = own && !record.isBackground ? onAbort(cancellation.signal, stop) : undefined;
    if (forget && cancellation.cancelled) stop();
    try {
      yield* joined.missed.map(forReader);
      yield* this.#follow(joined, wantsPieces, cancellation);
      // An attempt that still waits for the session has nothing left to do.
      if (own && !own.attempt.hasRun) own.attempt.giveUp();
      else if (own) return (await own.done) as RunResult<unknown>;
      return await record.result(this.#holder.agents);
    } finally {
      forget?.();
      if (forget && cancellation.cancelled) await own?.done.catch(() => {});
    }
  }

  async status(key: RunKey): Promise<RunStatus | undefined> {
    if ((await this.#store.find(key))?.runId === key.runId) return "running";
    return new RunRecord(key.runId, await this.#store.readEvents(key, 0)).status;
  }

  async cancel(key: RunKey): Promise<RunStatus | undefined> {
    for (;;) {
      await this.#store.cancel(key);
      this.attempts.cancel(key);
      const status = await this.status(key);
      if (status !== "running" && status !== "paused") return status;
      // An answer may set a paused run going first, so the wait for its session is short, and all is done again.
      const { attempt, done } = this.continue(key, {}, true);
      const timer = setTimeout(() => attempt.live || attempt.giveUp(), CANCEL_WAIT_MS);
      await done
        .catch((error: unknown) => failureIdOf(error) ?? throwUnlessInterrupted(error))
        .finally(() => clearTimeout(timer));
    }
  }

  /** An attempt that goes on with the run, if it is still to be run once its session is free. */
  continue(key: RunKey, locals: Locals, cancels = false): Own {
    const { appName, userId, sessionId } = key;
    return this.attempts.begin({ appName, userId, sessionId }, locals, async (held, attempt) => {
      const { log } = held.cached;
      if (held.session.isNew) await held.session.delete();
      if (log.durableRun?.id !== key.runId || (log.pause && !cancels)) return undefined;
      const isCancelled = cancels || (await this.#store.find(key))?.isCancelled === true;
      return continueRun(this.#holder, held, attempt, isCancelled);
    });
  }

  /** Resolves to the run, or else to the id of a background run that must end first. */
  #offer(
    key: SessionKey,
    request: DurableRequest,
    locals: Locals,
    cancellation: Cancellation,
  ): Promise<Joined | string> {
    return new Promise((resolve, reject) => {
      const onAccepted = ({ key, events, known }: Accepted): void => {
        const lastId = (events.at(-1) as Event).id;
        resolve({ key, record: new RunRecord(key.runId, events), missed: [], known, lastId, own });
      };
      const own: Own = this.attempts.begin(key, locals, async (held, attempt) => {
        const { log } = held.cached;
        const isKnown = request.runId !== undefined && log.runStarts.has(request.runId);
        const found = (isKnown ? repeatIn(log.stored, key, request) : undefined) ?? runInTheWay(log, request);
        if (found !== undefined) return void resolve(found);
        // A request that may be stored is not withdrawn, or its caller could not know whether it was.
        forget();
        return beginRun(this.#holder, held, attempt, { request, queue: this.#queue, onAccepted });
      });
      const withdraw = (): void => own.attempt.cancellation.cancel(cancellation.signal.reason);
      const forget = onAbort(cancellation.signal, withdraw);
      if (cancellation.cancelled) withdraw();
      own.done.catch(reject).finally(forget);
    });
  }

  /** Goes on with a run that may have been interrupted, unless that is a worker's job. */
  #revive(joined: Joined, locals: Locals): Joined {
    const { key, record } = joined;
    if (record.status !== "running" || this.attempts.running(key)) return joined;
    if (!record.isBackground) return { ...joined, own: this.continue(key, locals) };
    const run = sessionKeyText(key) + key.runId;
    if ((this.#queue && record.isQueued) || this.#awaited.has(run)) return joined;
    const own = this.continue(key, locals);
    const forget = (): boolean => this.#awaited.delete(run);
    this.#awaited.add(run);
    own.done.then(forget, forget);
    return { ...joined, own };
  }

  #follow({ own, ...joined }: Joined, wantsPieces: boolean, cancellation: Cancellation): AsyncGenerator<Event, void> {
    let unrecorded: unknown;
    own?.done.catch((error: unknown) => {
      if (failureIdOf(error) === undefined) unrecorded = error;
    });
    const liveAttempt = (): Attempt | undefined => {
      if (unrecorded) throw unrecorded;
      return this.attempts.running(joined.key);
    };
    return follow(this.#store, { ...joined, wantsPieces, liveAttempt }, cancellation);
  }
}

function throwUnlessInterrupted(error: unknown): void {
  if (!(error instanceof AdkError && error.code === "interrupted")) throw error;
}

/** The run that this request has begun or answered before, from that request on. */
function repeatIn(
  events: readonly Event[],
  key: SessionKey,
  { runId, message, approvals = [] }: DurableRequest,
): Joined | undefined {
  if (runId === undefined) return undefined;
  const isRequest = ({ invocationId, actions }: Event): boolean =>
    invocationId === runId &&
    actions.run?.start !== undefined &&
    (message !== undefined ||
      (approvals.length > 0 && approvals.every(({ id, approved }) => actions.toolConfirmations?.[id] === approved)));
  const index = events.findIndex(isRequest);
  return index < 0 ? undefined : joinedAt(events, { ...key, runId }, index + 1);
}

function joinedAt(events: readonly Event[], key: RunKey, from: number): Joined | undefined {
  const record = new RunRecord(key.runId, events);
  if (!record.status) return undefined;
  const missed = events.slice(from).filter((event) => isForReaders(event, key));
  return { key, record, missed, known: events.length, lastId: (events.at(-1) as Event).id };
}

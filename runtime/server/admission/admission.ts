import type { Locals } from "../../core/context.js";
import { AdkError, failureIdOf, setFailureId } from "../../core/error.js";
import type { Event } from "../../core/event.js";
import type { Awaitable } from "../../core/hooks.js";
import type { RunKey } from "../../core/run.js";
import { type SessionKey, sessionKeyText } from "../../core/store.js";
import type { Runner, RunRequest } from "../../runner.js";
import type { FollowOptions, RunAddress } from "../../runs/runs.js";
import type { SessionAddress } from "../../session/sessions.js";
import type { RunResult } from "../../turn/run-turn.js";
import type { Access } from "../access/access.js";
import { thrownResults } from "../access/causes.js";
import type { ErrorListener } from "../error-listener.js";
import { HttpError } from "../failure.js";
import type { ServerLimits } from "../limits.js";
import { busy, Slots } from "./slots.js";

/** A run as a client asks for it, in any protocol. Its scopes and locals come from the credential. */
export interface RequestedRun extends Omit<RunRequest, "scopes" | "locals" | "signal" | "onError"> {
  /** Refuses a session that does not exist, which the run would otherwise create. */
  readonly mustExist: boolean;
}

/** A run's events, as its client may see them, and then its result. */
export type RunEvents = AsyncGenerator<Event, RunResult<unknown> | undefined>;

export type LocalsFor = (key: SessionKey) => Awaitable<Locals>;

/** The whole result is in the session, so the log needs only its start. */
const LOGGED_CHARACTERS = 4000;
/** A request that sends nothing until it is stored is answered before the 30 s at which proxies commonly give up. */
const START_WAIT_MS = 20_000;

/** Decides who may run what, and how much at once. Every protocol starts and follows its runs here. */
export class Admission {
  readonly #slots: Slots;
  readonly #followers: Slots;
  /** The sessions whose background run has kept the slot of a request. */
  readonly #detached = new Set<string>();
  readonly #runsPerUser: number;
  readonly #onError: ErrorListener;
  readonly #localsFor: LocalsFor | undefined;

  constructor({ runs, runsPerUser }: ServerLimits, onError: ErrorListener, localsFor: LocalsFor | undefined) {
    this.#slots = new Slots("runs", runs, runsPerUser);
    this.#followers = new Slots("followed runs", runs, runsPerUser);
    this.#runsPerUser = runsPerUser;
    this.#onError = onError;
    this.#localsFor = localsFor;
  }

  /** Nothing happens until the first event is asked for, and a refusal is thrown in its place. */
  async *run(access: Access, runner: Runner, requested: RequestedRun, signal: AbortSignal): RunEvents {
    const { request, release } = await this.#admit(access, runner, requested, signal);
    return yield* this.#shownTo(access, runner.run(request), release);
  }

  /** Starts a background run, and resolves to its id once the request is stored. */
  async start(access: Access, runner: Runner, requested: RequestedRun, signal: AbortSignal): Promise<string> {
    const patience = new AbortController();
    const waiting = AbortSignal.any([signal, patience.signal]);
    const { request, release } = await this.#admit(access, runner, { ...requested, background: true }, waiting);
    const timer = setTimeout(() => patience.abort(sessionBusy()), START_WAIT_MS);
    try {
      return (await runner.start(request)).runId;
    } catch (error) {
      throw patience.signal.aborted && Object(error).cause === patience.signal.reason ? patience.signal.reason : error;
    } finally {
      clearTimeout(timer);
      release();
    }
  }

  /** The events of a run that has begun, on any replica. */
  async *follow(access: Access, runner: Runner, run: RunAddress, options: FollowOptions): RunEvents {
    access.checkUser(run.userId);
    const freeSlot = this.#followers.take(access.caller?.userId);
    return yield* this.#shownTo(access, runner.runs.follow(run, options), freeSlot);
  }

  /** Goes on with an interrupted run in a slot of its own. It rejects if there is none free, or the store fails. */
  async continue(runner: Runner, run: RunKey): Promise<void> {
    const freeSlot = this.#slots.take(undefined);
    await runner.runs.continue(run, { locals: this.#localsFor, onError: this.#reportFailure }).finally(freeSlot);
  }

  async #admit(
    access: Access,
    runner: Runner,
    { mustExist, ...request }: RequestedRun,
    signal: AbortSignal,
  ): Promise<{ request: RunRequest; release(): void }> {
    const { caller } = access;
    const { userId, sessionId, runId, background } = request;
    const key = { appName: runner.appName, userId, sessionId };
    access.checkUser(userId);
    access.checkState(request.state ?? {}, runner.agent.stateSchema);
    if (request.approvals?.some(({ approved }) => approved)) access.checkApproves();

    const isRepeated = runId !== undefined && (await runner.runs.current(key))?.runId === runId;
    // The slot comes before any other use of the store, which a server that is full then spares.
    const freeSlot = (isRepeated ? this.#followers : this.#slots).take(caller?.userId);
    try {
      if (mustExist) await requireSession(runner, request);
      // Runs that workers have are in no slot here.
      const isQueued = background && !isRepeated && runner.runs.areQueued;
      if (caller && isQueued && (await runner.runs.count(userId)) >= this.#runsPerUser)
        throw busy(`this user is at the limit of ${this.#runsPerUser} runs at once`);
      const locals = caller?.locals ?? (await this.#localsFor?.(key));
      const release = (): void => this.#release(runner, key, freeSlot);
      return { request: { ...request, scopes: caller?.scopes, locals, signal, onError: this.#reportFailure }, release };
    } catch (error) {
      freeSlot();
      throw error;
    }
  }

  /** A background run keeps one slot after its request has ended, however many requests its session has had. */
  #release(runner: Runner, key: SessionKey, freeSlot: () => void): void {
    const session = sessionKeyText(key);
    if (this.#detached.has(session)) {
      freeSlot();
      return;
    }
    this.#detached.add(session);
    runner.runs.whenIdle(key, () => {
      this.#detached.delete(session);
      freeSlot();
    });
  }

  readonly #reportFailure = (error: unknown, { runId }: RunKey): void => {
    this.#onError(error, failureIdOf(error) ?? runId);
  };

  /** An end user is given the call's id in place of what was thrown, so the listener gets both. */
  #reportThrown(event: Event): void {
    for (const { id, name, response } of thrownResults(event)) {
      const cause = response.error ?? JSON.stringify(response).slice(0, LOGGED_CHARACTERS);
      const error = new AdkError("tool", `the call of ${name} failed: ${cause}`);
      setFailureId(error, id);
      this.#onError(error, id);
    }
  }

  async *#shownTo(access: Access, events: RunEvents, onEnd: () => void): RunEvents {
    try {
      for (;;) {
        const { done, value } = await events.next();
        if (done) return value;
        if (access.caller) this.#reportThrown(value);
        const shown = access.shown(value);
        if (shown) yield shown;
      }
    } finally {
      await events.return(undefined).finally(onEnd);
    }
  }
}

export async function requireSession(runner: Runner, address: SessionAddress): Promise<void> {
  if (!(await runner.sessions.has(address))) throw noSession(address);
}

function sessionBusy(): HttpError {
  return new HttpError(409, "another run is under way in this session, so this request was not stored", {
    "retry-after": "5",
  });
}

export function noSession({ sessionId }: SessionAddress): HttpError {
  return new HttpError(404, `Session not found: ${sessionId}`);
}

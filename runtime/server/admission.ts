import type { Locals } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { Event } from "../core/event.js";
import type { Awaitable } from "../core/hooks.js";
import type { SessionKey } from "../core/store.js";
import type { Runner, RunRequest } from "../runner.js";
import type { SessionAddress } from "../session/sessions.js";
import type { RunResult } from "../turn/run-turn.js";
import type { Access } from "./access.js";
import { thrownResults } from "./causes.js";
import { type ErrorListener, HttpError } from "./failure.js";
import type { ServerLimits } from "./limits.js";
import { Slots } from "./slots.js";

/** A run as a client asks for it, in any protocol. Its scopes and locals come from the credential. */
export interface RequestedRun extends Omit<RunRequest, "scopes" | "locals" | "signal"> {
  /** Refuses a session that does not exist, which the run would otherwise create. */
  readonly mustExist: boolean;
}

/** A run's events, as its client may see them, and then its result. */
export type RunEvents = AsyncGenerator<Event, RunResult<unknown> | undefined>;

export type LocalsFor = (key: SessionKey) => Awaitable<Locals>;

/** The whole result is in the session, so the log needs only its start. */
const LOGGED_CHARACTERS = 4000;

/** Decides who may run what, and how much at once. Every protocol starts its runs here. */
export class Admission {
  readonly #slots: Slots;
  readonly #onError: ErrorListener;
  readonly #localsFor: LocalsFor | undefined;

  constructor(limits: ServerLimits, onError: ErrorListener, localsFor: LocalsFor | undefined) {
    this.#slots = new Slots("runs", limits.runs, limits.runsPerUser);
    this.#onError = onError;
    this.#localsFor = localsFor;
  }

  /** Nothing happens until the first event is asked for, and a refusal is thrown in its place. */
  async *run(access: Access, runner: Runner, { mustExist, ...request }: RequestedRun, signal: AbortSignal): RunEvents {
    const { caller } = access;
    access.checkUser(request.userId);
    access.checkState(request.state ?? {}, runner.agent.stateSchema);
    if (request.approvals?.some(({ approved }) => approved)) access.checkApproves();

    const { userId, sessionId } = request;
    const locals = caller?.locals ?? (await this.#localsFor?.({ appName: runner.appName, userId, sessionId }));

    // The slot is taken first, so that a server which is full answers without its store.
    const freeSlot = this.#slots.take(caller?.userId);
    const events: RunEvents = runner.run({ ...request, scopes: caller?.scopes, locals, signal });
    try {
      if (mustExist) await requireSession(runner, request);
      for (;;) {
        const { done, value } = await events.next();
        if (done) return value;
        if (caller) this.#reportThrown(value);
        const shown = access.shown(value);
        if (shown) yield shown;
      }
    } finally {
      await events.return(undefined).finally(freeSlot);
    }
  }

  /** An end user is given the call's id in place of what was thrown, so the listener gets both. */
  #reportThrown(event: Event): void {
    for (const { id, name, response } of thrownResults(event)) {
      this.#onError(
        new AdkError(
          "tool",
          `the call of ${name} failed: ${response.error ?? JSON.stringify(response).slice(0, LOGGED_CHARACTERS)}`,
        ),
        id,
      );
    }
  }
}

export async function requireSession(runner: Runner, address: SessionAddress): Promise<void> {
  if (!(await runner.sessions.has(address))) throw noSession(address);
}

export function noSession({ sessionId }: SessionAddress): HttpError {
  return new HttpError(404, `Session not found: ${sessionId}`);
}

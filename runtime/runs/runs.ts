import type { Locals } from "../core/context.js";
import { AdkError, failureIdOf, isAdkError, refusal } from "../core/error.js";
import type { Event } from "../core/event.js";
import type { Awaitable } from "../core/hooks.js";
import type { BackgroundOptions, RunKey, RunStatus } from "../core/run.js";
import type { RunStore, SessionKey, Store } from "../core/store.js";
import { keyOf, type SessionAddress } from "../session/sessions.js";
import { Cancellation } from "../turn/cancellation.js";
import { cancelAtSignal } from "../turn/cancelled.js";
import { interrupted, type RunResult } from "../turn/run-turn.js";
import type { RunsLoader } from "./loader.js";

export interface RunAddress extends SessionAddress {
  readonly runId: string;
}

export interface ContinueOptions extends BackgroundOptions {
  /** Locals are never stored, so a run that is continued gets them from here. Default: `{}`. */
  readonly locals?: ((key: SessionKey) => Awaitable<Locals>) | undefined;
}

export interface FollowOptions {
  /** The id of the last event that the caller has. Default: the run's request. */
  readonly after?: string | undefined;
  /** Whether `partial` events are wanted. Only the process that runs the run has them. Default: false. */
  readonly stream?: boolean | undefined;
  /** Stops the following, and not the run. */
  readonly signal?: AbortSignal | undefined;
}

/** One app's durable runs, in whichever process they run. */
export class Runs<Output = unknown> {
  /** Whether background runs go to workers, and not to this process. */
  readonly areQueued: boolean;
  readonly #appName: string;
  readonly #store: RunStore | undefined;
  readonly #loader: RunsLoader;

  /** @internal */
  constructor(appName: string, store: Store, loader: RunsLoader) {
    this.#appName = appName;
    this.#store = store.runs;
    this.#loader = loader;
    this.areQueued = this.#loader.queue !== undefined;
  }

  /** Nothing means that the session has no durable run of this id. */
  async status(address: RunAddress): Promise<RunStatus | undefined> {
    return (await this.#loader.load()).status(this.#keyOf(address));
  }

  /** The run that is under way in a session, or that was interrupted there. */
  async current(address: SessionAddress): Promise<RunKey | undefined> {
    return this.#store?.find(keyOf(this.#appName, address));
  }

  /** As `Runner.run`, for a run that has begun: its events until it pauses or ends, and then its result or its error. */
  async *follow(
    address: RunAddress,
    { after, stream = false, signal }: FollowOptions = {},
  ): AsyncGenerator<Event, RunResult<Output>> {
    const cancellation = new Cancellation();
    const forget = cancelAtSignal(cancellation, signal);
    this.#loader.waiting.add(cancellation);
    try {
      const durable = await this.#loader.load();
      const joined = await durable.join(this.#keyOf(address), after);
      if (!joined)
        throw refusal(new AdkError("session", `this session has no durable run ${JSON.stringify(address.runId)}`));
      return (yield* durable.read(joined, stream, cancellation)) as RunResult<Output>;
    } finally {
      forget?.();
      this.#loader.waiting.delete(cancellation);
    }
  }

  /** Stops a run that is running or paused, and resolves to its status once that is stored. */
  async cancel(address: RunAddress): Promise<RunStatus | undefined> {
    return (await this.#loader.load()).cancel(this.#keyOf(address));
  }

  /** How many runs of this user are under way or wait for a worker, in any process. */
  async count(userId: string): Promise<number> {
    return (await this.#store?.ofUser({ appName: this.#appName, userId }))?.length ?? 0;
  }

  /** The background runs that no process is running, and that no queue will bring to one. */
  async interrupted(): Promise<RunKey[]> {
    const runs = await this.#store?.unattended(this.#appName, !this.areQueued);
    return runs?.filter(({ isBackground }) => isBackground) ?? [];
  }

  /**
   * Goes on with a run in this process, once no other runs it, and resolves to its status when it stops. That is
   * `running` if it was handed over. It rejects only if the run could not be taken up, or the store failed.
   */
  async continue(address: RunAddress, { locals, onError }: ContinueOptions = {}): Promise<RunStatus | undefined> {
    const key = this.#keyOf(address);
    const durable = await this.#loader.load();
    const { done } = durable.continue(key, (await locals?.(keyOf(this.#appName, address))) ?? {});
    try {
      return (await done)?.status ?? (await durable.status(key));
    } catch (error) {
      if (isAdkError(error) && error.code === "interrupted") return "running";
      if (isAdkError(error) && error.code === "session_deleted") return undefined;
      if (failureIdOf(error) === undefined) throw error;
      const status = await durable.status(key);
      if (status === "failed") onError?.(error, key);
      return status;
    }
  }

  /**
   * Stops this process's durable runs at their next event, for any process to go on with, and ends the following of runs
   * here. One that is still in a call after `graceMs` is given up, as in a crash.
   */
  async handOver(graceMs: number): Promise<void> {
    await this.#loader.loaded?.attempts.handOver(graceMs);
    // Those whose run has just ended read its last events first.
    if (this.#loader.waiting.size > 0) await new Promise(setImmediate);
    for (const cancellation of this.#loader.waiting) cancellation.cancel(interrupted());
  }

  /** Calls back once this process has stopped the durable runs that it now has in this session: at once, if it has none. */
  whenIdle(address: SessionAddress, callback: () => void): void {
    const over = this.#loader.loaded?.attempts.overIn({ ...address, appName: this.#appName });
    if (over?.length) void Promise.all(over).then(callback);
    else callback();
  }

  #keyOf(address: RunAddress): RunKey {
    return { ...keyOf(this.#appName, address), runId: address.runId };
  }
}

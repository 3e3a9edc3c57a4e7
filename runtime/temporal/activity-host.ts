import { setImmediate } from "node:timers/promises";
import type { Context } from "@temporalio/activity";
import type { Locals } from "../core/context.js";
import { AdkError, isAdkError } from "../core/error.js";
import type { RunKey } from "../core/run.js";
import { SHUTDOWN_GRACE_MS } from "../machine/shutdown.js";
import type { Runner } from "../runner.js";
import { interrupted } from "../turn/run-turn.js";
import { onAbort } from "../values/on-abort.js";
import type { ActivityOptions } from "./options.js";
import { importWorkerSdk, type WorkerSdk } from "./sdk.js";

export const HEARTBEAT_MS = 1000;

/** It is retried, since another worker may be of a newer release. Its message holds only an id, so Temporal is told it. */
class MissingApp extends AdkError {}

/** What an activity works with. */
export interface Assignment {
  readonly runner: Runner;
  /** It aborts if the activity's workflow cancels it. */
  readonly cancelled: AbortSignal;
  /** The last step before the run is taken up. It throws `interrupted` once the worker is stopping. */
  locals(): Promise<Locals>;
}

/** Gives each activity its runner, its heartbeat, and its part in a cancellation or a hand-over. */
export class ActivityHost {
  readonly #runners: ReadonlyMap<string, Runner>;
  #isStopping = false;

  private constructor(
    readonly sdk: WorkerSdk,
    readonly options: ActivityOptions,
  ) {
    this.#runners = new Map(options.runners.map((runner) => [runner.appName, runner]));
    if (this.#runners.size < options.runners.length) throw new AdkError("config", "two runners have the same appName");
  }

  static async create(options: ActivityOptions): Promise<ActivityHost> {
    return new ActivityHost(await importWorkerSdk(), options);
  }

  /**
   * Whatever else Temporal gives up on, as after a lost heartbeat, goes on here: its retry waits for the session. With
   * `endsWithWorkflow`, a workflow that has closed counts as one that cancels, since by default none waits to tell its activity.
   */
  async attend<T>(
    run: RunKey,
    work: (assignment: Assignment) => Promise<T>,
    { endsWithWorkflow = false } = {},
  ): Promise<T> {
    const { appName, userId, sessionId } = run;
    const runner = this.#runners.get(appName);
    if (!runner)
      throw new MissingApp("config", `this worker has no app ${JSON.stringify(appName)}, so it leaves the run`);
    const context = this.sdk.activity.Context.current();
    const cancellation = new AbortController();
    const heed = (): void => {
      const { cancelRequested, workerShutdown, notFound } = context.cancellationDetails ?? {};
      if (cancelRequested) cancellation.abort();
      else if (workerShutdown && !this.#isStopping) void this.handOver();
      else if (notFound && endsWithWorkflow)
        hasClosed(context).then(
          (closed) => closed && cancellation.abort(),
          (error: unknown) => this.options.onError?.(error, run),
        );
    };
    const forget = onAbort(context.cancellationSignal, heed);
    if (context.cancellationSignal.aborted) heed();
    const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    const locals = async (): Promise<Locals> => {
      const found = await this.options.locals?.({ appName, userId, sessionId });
      if (this.#isStopping) throw interrupted();
      return found ?? {};
    };
    try {
      return await work({ runner, locals, cancelled: cancellation.signal });
    } finally {
      clearInterval(heartbeat);
      forget();
    }
  }

  async handOver(graceMs = SHUTDOWN_GRACE_MS): Promise<void> {
    this.#isStopping = true;
    // An activity that has just been given its locals begins its attempt first.
    await setImmediate();
    await Promise.all(this.options.runners.map(({ runs }) => runs.handOver(graceMs)));
  }

  /** A failure that Temporal retries. Its history is told no more than the kind, and `onError` the rest. */
  retryAfter(error: unknown, run: RunKey): Error {
    const known = isAdkError(error) ? error : undefined;
    if (known?.code !== "interrupted") this.options.onError?.(error, run);
    const message = error instanceof MissingApp ? error.message : "the worker could not go on with the run";
    return this.failure(message, known?.code ?? known?.kind ?? "internal", false);
  }

  failure(message: string, type: string, nonRetryable: boolean): Error {
    // The SDK logs each failure that is not benign, and `onError` has been told more.
    const failure = this.sdk.client.ApplicationFailure.create({ message, type, nonRetryable, category: "BENIGN" });
    return Object.assign(failure, { stack: "" });
  }
}

async function hasClosed({ client, info: { workflowExecution } }: Context): Promise<boolean> {
  if (!workflowExecution) return false;
  const { status } = await client.workflow.getHandle(workflowExecution.workflowId, workflowExecution.runId).describe();
  return status.name !== "RUNNING";
}

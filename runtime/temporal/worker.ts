import { setTimeout as sleep } from "node:timers/promises";
import { AdkError, asAdkError } from "../core/error.js";
import { ActivityHost, HEARTBEAT_MS } from "./activity-host.js";
import { type AgentRequest, askAgent } from "./ask-agent.js";
import type { ActivityOptions, TemporalOptions } from "./options.js";
import { runActivities } from "./run-activities.js";
import { settingsOf } from "./settings.js";
import { compileWorkflow } from "./workflow.js";

/** How long a worker whose runs have stopped tries to tell Temporal so. After that, the missing heartbeats do. */
const REPORT_MS = 4000;

export interface WorkerOptions extends TemporalOptions, ActivityOptions {
  /** How many runs it has at once. Default: 16. */
  readonly slots?: number | undefined;
  /** What `compileWorkflow` gave. Default: it is compiled now, which takes a second or two. */
  readonly workflowCode?: string | undefined;
}

export interface TemporalWorker extends AsyncDisposable {
  /** Resolves once the worker has stopped, as it does on SIGTERM, and rejects if Temporal's SDK fails. */
  readonly stopped: Promise<void>;
  /** Hands its runs over at their next event, and stops. After `graceMs` (default 25 s) it gives the rest up. */
  close(graceMs?: number): Promise<void>;
}

/** Runs these runners' background runs, and `askAgent`, from a task queue. The runners and their store stay open. */
export async function startWorker(options: WorkerOptions): Promise<TemporalWorker> {
  const { slots = 16 } = options;
  if (!Number.isSafeInteger(slots) || slots < 1) throw new AdkError("config", "slots must be a whole number above 0");
  const host = await ActivityHost.create(options);
  const { NativeConnection, Worker } = host.sdk.worker;
  const { namespace, taskQueue, ...settings } = settingsOf(host.sdk, options);
  const cannotStart = (error: unknown): never => {
    throw asAdkError("io", `cannot work for Temporal at ${settings.connection.address}`, error);
  };
  const code = options.workflowCode ?? (await compileWorkflow());
  const connection = await NativeConnection.connect(settings.connection).catch(cannotStart);
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowBundle: { code },
    activities: { ...runActivities(host), askAgent: (request: AgentRequest) => askAgent(host, request) },
    maxConcurrentActivityTaskExecutions: slots,
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    // A cached workflow's next step would wait for this worker, even once it has gone.
    maxCachedWorkflows: 0,
  }).catch((error: unknown) => connection.close().then(() => cannotStart(error)));

  const ran = worker.run().finally(() => connection.close());
  let abandon = (): void => {};
  const stopped = new Promise<void>((resolve, reject) => {
    abandon = resolve;
    ran.then(resolve, reject);
  });
  const close = async (graceMs?: number): Promise<void> => {
    if (worker.getState() === "RUNNING") worker.shutdown();
    await host.handOver(graceMs);
    void sleep(REPORT_MS, undefined, { ref: false }).then(abandon);
    await stopped;
  };
  return { stopped, close, [Symbol.asyncDispose]: () => close() };
}

import { createHash } from "node:crypto";
import { AdkError, messageOf } from "../core/error.js";
import type { RunKey, RunQueue } from "../core/run.js";
import type { TemporalOptions } from "./options.js";
import { importClientSdk } from "./sdk.js";
import { settingsOf } from "./settings.js";
import { WORKFLOW_TYPE } from "./workflow.js";

/** How long a request waits for a Temporal that neither answers nor refuses. */
const DEADLINE_MS = 5000;
/** gRPC's codes INVALID_ARGUMENT, NOT_FOUND, PERMISSION_DENIED and UNAUTHENTICATED, which waiting does not mend. */
const REFUSED = [3, 5, 7, 16];

export interface TemporalQueue extends RunQueue, AsyncDisposable {
  close(): Promise<void>;
}

/** A runner's `queue`, which makes a workflow of each background run. It connects when it is first used. */
export async function temporalQueue(options: TemporalOptions = {}): Promise<TemporalQueue> {
  const sdk = await importClientSdk();
  const { Connection, WorkflowClient, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } = sdk.client;
  const { namespace, taskQueue, ...settings } = settingsOf(sdk, options);
  const connection = Connection.lazy({
    ...settings.connection,
    // By default a call is tried for half a minute, and a server that is back may go unnoticed for two.
    interceptors: [makeGrpcRetryInterceptor(defaultGrpcRetryOptions({ maxAttempts: 3 }))],
    channelArgs: { "grpc.initial_reconnect_backoff_ms": 200, "grpc.max_reconnect_backoff_ms": 1000 },
  });
  const workflows = new WorkflowClient({ connection, namespace });
  const adding = new Set<Promise<unknown>>();
  // A retry on a closed connection throws where nothing can catch it.
  const close = async (): Promise<void> => {
    while (adding.size > 0) await Promise.allSettled(adding);
    await connection.close();
  };
  return {
    async add({ appName, userId, sessionId, runId }, stage) {
      const run: RunKey = { appName, userId, sessionId, runId };
      const start = (): Promise<unknown> =>
        workflows.start(WORKFLOW_TYPE, {
          taskQueue,
          args: [run],
          workflowId: workflowIdOf(run, stage),
          // One with this id is of a request that was never stored. It may have seen that already, and be about to end.
          workflowIdConflictPolicy: "TERMINATE_EXISTING",
          workflowTaskTimeout: "5 seconds",
        });
      const added = connection.withDeadline(Date.now() + DEADLINE_MS, start);
      adding.add(added);
      try {
        await added;
      } catch (error) {
        throw queueFailure(error);
      } finally {
        adding.delete(added);
      }
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** The ids together may be longer than Temporal allows, and only all four tell one run from another. */
function workflowIdOf(run: RunKey, stage: number): string {
  const hash = createHash("sha256").update(JSON.stringify(run)).digest("hex").slice(0, 32);
  return `adk-gen/${run.runId.replace(/[^\w.-]/g, "_").slice(0, 64)}/${hash}/${stage}`;
}

function queueFailure(error: unknown): AdkError {
  const cause = Object(error).cause ?? error;
  const isRefused = REFUSED.includes(cause.code) || cause.name === "NamespaceNotFoundError";
  if (isRefused) return new AdkError("config", `Temporal refused the run: ${messageOf(cause)}`, { cause });
  return new AdkError("io", `Temporal cannot be reached: ${messageOf(cause)}`, { cause, code: "unavailable" });
}

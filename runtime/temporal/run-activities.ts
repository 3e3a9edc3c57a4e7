import { AdkError, isAdkError } from "../core/error.js";
import type { RunKey, RunStatus } from "../core/run.js";
import { onAbort } from "../values/on-abort.js";
import type { ActivityHost, Assignment } from "./activity-host.js";

const NOT_STORED =
  "this worker's store has no such run: its session was deleted, its request failed, or its server has another store";

type RunActivity = (run: RunKey) => Promise<RunStatus | undefined>;

/** The activities of a background run's workflow. They take ids, and give only a status. */
export function runActivities(host: ActivityHost): Record<"continueRun" | "cancelRun", RunActivity> {
  const activity =
    (work: (run: RunKey, assignment: Assignment) => ReturnType<RunActivity>): RunActivity =>
    (run) =>
      host
        .attend(run, (assignment) => work(run, assignment))
        .catch((error: unknown) => {
          if (isAdkError(error) && error.code === "interrupted") return "running";
          throw host.retryAfter(error, run);
        });
  return {
    continueRun: activity(async (run, { runner, locals, cancelled }) => {
      // This frees a slot for `cancelRun`, which is retried if the store fails.
      onAbort(cancelled, () => void runner.runs.cancel(run).catch(() => {}));
      const { onError } = host.options;
      const status = await runner.runs.continue(run, { locals, onError });
      if (status === undefined) onError?.(new AdkError("session", NOT_STORED), run);
      return status;
    }),
    cancelRun: activity((run, { runner }) => runner.runs.cancel(run)),
  };
}

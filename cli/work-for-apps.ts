import { failureIdOf } from "../runtime/core/error.js";
import { importWorkerSdk } from "../runtime/temporal/sdk.js";
import { startWorker } from "../runtime/temporal/worker.js";
import { CommandError, EXIT, type ExitCode } from "./exit.js";
import { type AppsOptions, checkAppsOptions, type LoadApps, withRunners } from "./open-apps.js";
import { closeOnSignal, logFailure } from "./serving.js";

export interface WorkingOptions extends AppsOptions {
  readonly temporal: string;
  readonly slots: string;
}

/** Runs the apps' background runs until a signal ends it. `load` runs once the options have been checked. */
export async function workForApps(
  options: WorkingOptions,
  load: LoadApps,
  loadWorkflow: () => Promise<string>,
): Promise<ExitCode> {
  if (!/^[1-9]\d{0,5}$/.test(options.slots))
    throw new CommandError("--slots takes a number from 1 to 999999", EXIT.usage);
  checkAppsOptions(options);
  // This comes ahead of TypeScript's hooks, through which the SDK's many files would load slowly.
  const { Runtime, DefaultLogger } = (await importWorkerSdk()).worker;
  // Unless it is forwarded, the log of the SDK's addon goes to stdout.
  const telemetryOptions = { logging: { forward: {} } };
  Runtime.install({ logger: new DefaultLogger("WARN"), telemetryOptions, shutdownSignals: [] });
  const workflowCode = await loadWorkflow();

  await withRunners(options, load, undefined, async (runners, locals, warn) => {
    const worker = await startWorker({
      runners,
      address: options.temporal,
      taskQueue: options.taskQueue,
      slots: Number(options.slots),
      workflowCode,
      locals: () => locals,
      onError: (error, { runId }) => logFailure(error, failureIdOf(error) ?? runId),
    });
    const closed = closeOnSignal(worker, "Handing the runs over at their next event; signal again to stop at once.");
    process.stdout.write(`Working for ${runners.map(({ appName }) => appName).join(", ")}\n`);
    await Promise.all([warn(), Promise.race([closed, worker.stopped])]);
  });
  return EXIT.done;
}

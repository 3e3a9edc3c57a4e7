import { isLoopback } from "../runtime/server/access/guard.js";
import { createHandler, listen } from "../runtime/server/index.js";
import { temporalQueue } from "../runtime/temporal/queue.js";
import { CommandError, EXIT, type ExitCode } from "./exit.js";
import { type AppsOptions, checkAppsOptions, type LoadApps, withRunners } from "./open-apps.js";
import { closeOnSignal, logFailure, parsePort } from "./serving.js";
import { notice } from "./terminal/text.js";

export interface ServingOptions extends AppsOptions {
  readonly port: string;
  readonly host: string;
  readonly allowOrigin?: string[];
}

/** Serves the apps until a signal ends it. `load` runs once the options have been checked. */
export async function serveApps(options: ServingOptions, load: LoadApps): Promise<ExitCode> {
  const { host, temporal: address, taskQueue } = options;
  const port = parsePort(options.port);
  checkAppsOptions(options);
  const token = process.env.ADK_GEN_TOKEN || undefined;
  if (token === undefined && !isLoopback(host))
    throw new CommandError(`other machines can reach "${host}", so set ADK_GEN_TOKEN to a secret`, EXIT.usage);

  const queue = address === undefined ? undefined : await temporalQueue({ address, taskQueue });
  await withRunners(options, load, queue, async (runners, locals) => {
    const handler = createHandler({
      runners,
      token,
      allowedOrigins: options.allowOrigin,
      locals: () => locals,
      onError: logFailure,
    });
    const listener = await listen(handler, { host, port });
    const drained = closeOnSignal(
      listener,
      "Stopping once the requests under way are done; signal again to cancel them.",
    );
    notice(`Serving ${runners.map(({ appName }) => appName).join(", ")}`);
    process.stdout.write(`${listener.url}\n`);
    await drained;
  }).finally(queue?.close);
  return EXIT.done;
}

import { isToken } from "../runtime/server/access/credentials.js";
import { isLoopback } from "../runtime/server/access/guard.js";
import { createHandler, listen } from "../runtime/server/index.js";
import { temporalQueue } from "../runtime/temporal/queue.js";
import { CommandError, EXIT, type ExitCode } from "./exit.js";
import { type AppsOptions, checkAppsOptions, type LoadApps, withRunners } from "./open-apps.js";
import { closeOnSignal, explainListenFailure, logFailure, parsePort } from "./serving.js";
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
  const token = readToken(host);

  const queue = address === undefined ? undefined : await temporalQueue({ address, taskQueue });
  await withRunners(options, load, queue, async (runners, locals, warn) => {
    const handler = createHandler({
      runners,
      token,
      allowedOrigins: options.allowOrigin,
      locals: () => locals,
      onError: logFailure,
    });
    const listener = await listen(handler, { host, port }).catch(explainListenFailure);
    const drained = closeOnSignal(
      listener,
      "Stopping once the requests under way are done; signal again to cancel them.",
    );
    notice(`Serving ${runners.map(({ appName }) => appName).join(", ")}`);
    if (token === undefined) notice("ADK_GEN_TOKEN is not set, so any program on this machine may call, as any user.");
    process.stdout.write(`${listener.url}\n`);
    await warn();
    await drained;
  }).finally(queue?.close);
  return EXIT.done;
}

/** An empty variable is what a deployment gives for a secret that nobody filled in, so it must not mean "no token". */
function readToken(host: string): string | undefined {
  const token = process.env.ADK_GEN_TOKEN;
  if (token === undefined && !isLoopback(host))
    throw new CommandError(`other machines can reach "${host}", so set ADK_GEN_TOKEN to a secret`, EXIT.usage);
  if (token === undefined || isToken(token)) return token;
  const problem =
    token.trim() === ""
      ? "is set but empty; set it to a secret"
      : "must be printable ASCII, with no space or line break";
  throw new CommandError(`ADK_GEN_TOKEN ${problem}`, EXIT.usage);
}

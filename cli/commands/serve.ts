import { resolve } from "node:path";
import { scriptedModel } from "../../runtime/models/scripted.js";
import { Runner } from "../../runtime/runner.js";
import { isLoopback } from "../../runtime/server/guard.js";
import { createHandler, type Listener, listen } from "../../runtime/server/index.js";
import { CommandError, EXIT, type ExitCode } from "../exit.js";
import { loadApps, loadScript } from "../load-app.js";
import { openStore } from "../open-store.js";
import { findSpecs, openProject, shownPath } from "../project-files.js";
import { logFailure, logUncaughtErrors, parsePort } from "../serving.js";
import { notice, noticeScript } from "../terminal/text.js";

export interface ServeOptions {
  readonly port: string;
  readonly host: string;
  readonly store?: string;
  readonly script?: string;
  readonly allowOrigin?: string[];
  readonly spec: string;
  readonly out: string;
}

export async function serve(options: ServeOptions): Promise<ExitCode> {
  const { host, script } = options;
  const port = parsePort(options.port);
  const token = process.env.ADK_GEN_TOKEN || undefined;
  if (token === undefined && !isLoopback(host))
    throw new CommandError(`other machines can reach "${host}", so set ADK_GEN_TOKEN to a secret`, EXIT.usage);

  logUncaughtErrors();
  const project = openProject(options.spec, options.out);
  const specFiles = findSpecs(project).map((file) => shownPath(project.dir, file));
  if (specFiles.length === 0) throw new CommandError(`there is no spec in ${options.spec}`);
  const apps = await loadApps(specFiles, resolve(options.out));
  const specs = apps.map(({ spec }) => spec);
  const model = script === undefined ? undefined : scriptedModel(loadScript(script, specs));
  if (script) noticeScript(script);

  const store = await openStore(options.store, project.dir);
  const runners: Runner[] = [];
  try {
    for (const { spec, create, options: appOptions } of apps) {
      runners.push(new Runner({ appName: spec.name, agent: create({ ...appOptions, model }), store }));
    }
    const handler = createHandler({ runners, token, allowedOrigins: options.allowOrigin, onError: logFailure });
    const listener = await listen(handler, { host, port });
    const drained = drainOnSignal(listener);
    notice(`Serving ${specs.map(({ name }) => name).join(", ")}`);
    process.stdout.write(`${listener.url}\n`);
    await drained;
    return EXIT.done;
  } finally {
    await Promise.all(runners.map((runner) => runner.close()));
    await store.close();
  }
}

/** The first signal lets the requests under way finish, and a second cancels them. */
function drainOnSignal(listener: Listener): Promise<void> {
  return new Promise((drained) => {
    let draining = false;
    const stop = (): void => {
      drained(listener.close(draining ? 0 : undefined));
      if (!draining) notice("Stopping once the requests under way are done; signal again to cancel them.");
      draining = true;
    };
    process.on("SIGTERM", stop).on("SIGINT", stop);
  });
}

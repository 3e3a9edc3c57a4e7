import type { AppDeclaration } from "../runtime/app/declaration.js";
import type { Agent } from "../runtime/core/agent.js";
import type { Locals } from "../runtime/core/context.js";
import type { Llm } from "../runtime/core/llm.js";
import { scriptedModel } from "../runtime/models/scripted.js";
import { Runner } from "../runtime/runner.js";
import { isLoopback } from "../runtime/server/guard.js";
import { createHandler, type Listener, listen } from "../runtime/server/index.js";
import { CommandError, EXIT, type ExitCode } from "./exit.js";
import { checkModelOption } from "./model-option.js";
import { openStore } from "./open-store.js";
import { logFailure, logUncaughtErrors, parsePort } from "./serving.js";
import { notice, noticeScript } from "./terminal/text.js";

export interface ServingOptions {
  readonly port: string;
  readonly host: string;
  readonly store?: string;
  readonly script?: string;
  readonly model?: string;
  readonly locals?: string;
  readonly allowOrigin?: string[];
}

export interface ServedApp {
  readonly declaration: AppDeclaration;
  /** Makes the root agent. A `model` stands in for every agent's own. */
  create(model: Llm | string | undefined): Agent;
}

/** Serves the apps until a signal ends it. `load` runs once the options have been checked. */
export async function serveApps(
  options: ServingOptions,
  load: () => Promise<{ projectDir: string; apps: readonly ServedApp[]; locals: Locals }>,
): Promise<ExitCode> {
  const { host, script } = options;
  const port = parsePort(options.port);
  checkModelOption(options);
  const token = process.env.ADK_GEN_TOKEN || undefined;
  if (token === undefined && !isLoopback(host))
    throw new CommandError(`other machines can reach "${host}", so set ADK_GEN_TOKEN to a secret`, EXIT.usage);

  logUncaughtErrors();
  const { projectDir, apps, locals } = await load();
  const model = script === undefined ? options.model : await modelOfScript(script, apps);
  const store = await openStore(options.store, projectDir);
  const runners: Runner[] = [];
  try {
    for (const { declaration, create } of apps) {
      runners.push(new Runner({ appName: declaration.name, agent: create(model), store }));
    }
    const handler = createHandler({
      runners,
      token,
      allowedOrigins: options.allowOrigin,
      locals: () => locals,
      onError: logFailure,
    });
    const listener = await listen(handler, { host, port });
    const drained = drainOnSignal(listener);
    notice(`Serving ${runners.map(({ appName }) => appName).join(", ")}`);
    process.stdout.write(`${listener.url}\n`);
    await drained;
    return EXIT.done;
  } finally {
    await Promise.all(runners.map((runner) => runner.close()));
    await store.close();
  }
}

async function modelOfScript(file: string, apps: readonly ServedApp[]): Promise<Llm> {
  const { loadScript } = await import("./load-script.js");
  const specs = apps.map(({ declaration }) => ({ agents: new Map(Object.entries(declaration.agents)) }));
  const model = scriptedModel(loadScript(file, specs));
  noticeScript(file);
  return model;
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

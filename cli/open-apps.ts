import type { AppDeclaration } from "../runtime/app/declaration.js";
import type { Agent } from "../runtime/core/agent.js";
import type { Locals } from "../runtime/core/context.js";
import type { Llm } from "../runtime/core/llm.js";
import type { RunQueue } from "../runtime/core/run.js";
import { Runner } from "../runtime/runner.js";
import { CommandError, EXIT } from "./exit.js";
import { checkModelOption } from "./model-option.js";
import { openStore } from "./open-store.js";
import { logUncaughtErrors } from "./serving.js";
import { noticeScript } from "./terminal/text.js";

/** The options that a server and a worker share. */
export interface AppsOptions {
  readonly store?: string;
  readonly script?: string;
  readonly model?: string;
  readonly locals?: string;
  readonly temporal?: string;
  readonly taskQueue?: string;
}

export interface ServedApp {
  readonly declaration: AppDeclaration;
  /** Makes the root agent. A `model` stands in for every agent's own. */
  create(model: Llm | string | undefined): Agent;
}

export type LoadApps = () => Promise<{ projectDir: string; apps: readonly ServedApp[]; locals: Locals }>;

export function checkAppsOptions(options: AppsOptions): void {
  const { store, temporal, taskQueue } = options;
  checkModelOption(options);
  if (temporal === undefined && taskQueue !== undefined)
    throw new CommandError("--task-queue needs --temporal", EXIT.usage);
  if (temporal !== undefined && !/^(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?$/i.test(temporal))
    throw new CommandError("--temporal takes an address as host:port", EXIT.usage);
  if (temporal !== undefined && (store === undefined || store === "memory")) {
    const why = "servers and workers share their runs through the store";
    throw new CommandError(`${why}, so --temporal needs --store with a postgres:// URL or a SQLite path`, EXIT.usage);
  }
}

/**
 * Gives `work` a runner for each app, on one store, and closes them when it is done. Once it has started, it calls
 * `warn`, which names the models that cannot be called.
 */
export async function withRunners(
  options: AppsOptions,
  load: LoadApps,
  queue: RunQueue | undefined,
  work: (runners: readonly Runner[], locals: Locals, warn: () => Promise<void>) => Promise<void>,
): Promise<void> {
  logUncaughtErrors();
  const { projectDir, apps, locals } = await load();
  // The script is read before the store opens, so that a faulty one leaves no database behind.
  const isShared = options.temporal !== undefined;
  const model = options.script === undefined ? options.model : await scriptedOn(options.script, apps, isShared);
  const store = await openStore(options.store, projectDir);
  const runners: Runner[] = [];
  try {
    for (const { declaration, create } of apps) {
      runners.push(new Runner({ appName: declaration.name, agent: create(model), store, queue }));
    }
    await work(runners, locals, async () => {
      if (options.script !== undefined) return;
      const { warnOfModels } = await import("./model-warnings.js");
      warnOfModels(apps, options.model);
    });
  } finally {
    await Promise.all(runners.map((runner) => runner.close()));
    await store.close();
  }
}

async function scriptedOn(file: string, apps: readonly ServedApp[], isShared: boolean): Promise<Llm> {
  const { continuingScript } = await import("./testing/continuing-script.js");
  const { loadScript } = await import("./load-script.js");
  const specs = apps.map(({ declaration }) => ({ agents: new Map(Object.entries(declaration.agents)) }));
  const script = loadScript(file, specs);
  noticeScript(file);
  return continuingScript(script, { isShared });
}

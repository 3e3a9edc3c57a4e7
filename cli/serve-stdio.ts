import { dirname, resolve } from "node:path";
import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import { findProjectDir } from "../runtime/app/project-dir.js";
import { realPath } from "../runtime/machine/host-path.js";
import { scriptedModel } from "../runtime/models/scripted.js";
import { Runner, type RunnerOptions, type RunRequest } from "../runtime/runner.js";
import { serveOnStdio } from "../runtime/server/protocols/mcp/stdio.js";
import type { RunOptions } from "./commands/run.js";
import { EXIT, type ExitCode } from "./exit.js";
import { importerWithSdk, loadApp, loadScript } from "./load-app.js";
import { loadLocals } from "./locals-file.js";
import { checkModelOption } from "./model-option.js";
import { openStore } from "./open-store.js";
import { logFailure, logUncaughtErrors } from "./serving.js";
import { noticeScript } from "./terminal/text.js";

export type McpOptions = Pick<RunOptions, "script" | "model" | "user" | "locals" | "scope" | "store" | "out">;

/** Serves a spec as an MCP tool, until the client ends its side of the channel or a signal comes. */
export async function serveSpec(specFile: string, given: McpOptions, channel: Duplex): Promise<ExitCode> {
  checkModelOption(given);
  logUncaughtErrors();
  const { specPath, options } = enterProject(specFile, given);
  const importer = options.script === undefined ? importerWithSdk(options.model) : undefined;
  const { spec, create, options: appOptions } = await loadApp(specPath, options.out, importer);
  const model = options.script === undefined ? options.model : scriptedModel(loadScript(options.script, [spec]));
  if (options.script) noticeScript(options.script);
  const locals = await loadLocals(options.locals);
  const store = await openStore(options.store, appOptions.projectDir);
  try {
    const agent = create({ ...appOptions, model, singleUser: true });
    const runner = new ScopedRunner({ appName: spec.name, agent, store }, { scopes: options.scope, locals });
    // A signal to the whole process group comes twice, since the relay passes it on too.
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => channel.destroy());
    const served = serveOnStdio({ runner, userId: options.user, input: channel, output: channel, onError: logFailure });
    await served.finally(() => runner.close());
    // After a signal, or once the client has gone, nothing is left to flush.
    await finished(channel.end(), { readable: false }).catch(() => {});
    return EXIT.done;
  } finally {
    await store.close();
  }
}

/**
 * A desktop client starts the command in a folder of its own, where a handler's relative paths and `tsconfig.json` would
 * not be found. The command's own paths keep their meaning.
 */
function enterProject(specFile: string, options: McpOptions): { specPath: string; options: McpOptions } {
  const specPath = resolve(specFile);
  const project = findProjectDir(dirname(specPath));
  if (project === undefined || project === findProjectDir(".")) return { specPath: specFile, options };
  const { script, locals, out, store } = options;
  const paths = {
    ...(script && { script: resolve(script) }),
    ...(locals && { locals: resolve(locals) }),
    ...(out && { out: resolve(out) }),
    ...(store && store !== "memory" && !store.includes("://") && { store: resolve(store) }),
  };
  process.chdir(realPath(project));
  return { specPath, options: { ...options, ...paths } };
}

/** The operator's runs hold every scope, unless `--scope` names some, and have the locals of `--locals`. */
class ScopedRunner extends Runner {
  constructor(
    options: RunnerOptions<unknown, unknown>,
    private readonly given: Pick<RunRequest, "scopes" | "locals">,
  ) {
    super(options);
  }

  override run(request: RunRequest<unknown>): ReturnType<Runner["run"]> {
    return super.run({ ...request, ...this.given });
  }
}

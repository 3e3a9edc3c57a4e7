import { dirname, resolve } from "node:path";
import { Writable } from "node:stream";
import { findProjectDir } from "../../runtime/app/project-dir.js";
import { scriptedModel } from "../../runtime/models/scripted.js";
import { Runner, type RunnerOptions, type RunRequest } from "../../runtime/runner.js";
import { serveOnStdio } from "../../runtime/server/mcp/stdio.js";
import { EXIT, type ExitCode } from "../exit.js";
import { importerWithSdk, loadApp, loadScript } from "../load-app.js";
import { loadLocals } from "../locals-file.js";
import { checkModelOption } from "../model-option.js";
import { openStore } from "../open-store.js";
import { logFailure, logUncaughtErrors } from "../serving.js";
import { interruptible } from "../terminal/prompt.js";
import { noticeScript } from "../terminal/text.js";
import type { RunOptions } from "./run.js";

export type McpOptions = Pick<RunOptions, "script" | "model" | "user" | "locals" | "scope" | "store" | "out">;

export async function mcp(specFile: string, given: McpOptions): Promise<ExitCode> {
  checkModelOption(given);
  const output = takeStdout();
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
    await interruptible((signal) => {
      signal.addEventListener("abort", () => process.stdin.destroy());
      return serveOnStdio({ runner, userId: options.user, input: process.stdin, output, onError: logFailure });
    }).finally(() => runner.close());
    await new Promise((flushed) => output.end(flushed));
    return EXIT.done;
  } finally {
    await store.close();
  }
}

/** Gives the only way to stdout. Whatever else is written there, by `console` too, goes to stderr. */
function takeStdout(): Writable {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return new Writable({ write: (chunk, _, done) => void write(chunk, () => done()) });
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
  process.chdir(project);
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

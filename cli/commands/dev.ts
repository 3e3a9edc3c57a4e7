import { once } from "node:events";
import { hasErrors } from "../../generator/diagnostics/diagnostic.js";
import { messageOf } from "../../runtime/core/error.js";
import { createHandler, listen } from "../../runtime/server/index.js";
import type { DevStatus } from "../dev/api.js";
import { playgroundRoutes } from "../dev/routes.js";
import { Workbench } from "../dev/workbench.js";
import { EXIT, type ExitCode } from "../exit.js";
import { loadLocals } from "../locals-file.js";
import { checkModelOption } from "../model-option.js";
import { openStore } from "../open-store.js";
import { findSpecs, openProject } from "../project-files.js";
import { explainListenFailure, logFailure, logUncaughtErrors, parsePort } from "../serving.js";
import { printDiagnostics } from "../terminal/diagnostics.js";
import { interruptible } from "../terminal/prompt.js";
import { notice, noticeScript } from "../terminal/text.js";
import { watchProject } from "../watch-project.js";

export interface DevOptions {
  readonly port: string;
  readonly store?: string;
  readonly script?: string;
  readonly model?: string;
  readonly spec: string;
  readonly out: string;
  readonly locals?: string;
}

/** How long the calls under way may take to finish when `dev` is stopped. The next `dev` goes on with their turns. */
const HAND_OVER_MS = 2000;

/** The playground can edit specs and has no credential, so it serves loopback only. */
export async function dev(options: DevOptions): Promise<ExitCode> {
  const port = parsePort(options.port);
  checkModelOption(options);
  logUncaughtErrors();
  const project = openProject(options.spec, options.out);
  // With no spec folder there is nothing to watch, and this says so.
  findSpecs(project);
  const locals = await loadLocals(options.locals);
  const store = await openStore(options.store, project.dir);
  const workbench = new Workbench(project.dir, store, options.script, options.model).on("status", report);
  if (options.script) noticeScript(options.script);
  try {
    await interruptible(async (signal) => {
      const ended = once(signal, "abort");
      const built = once(workbench, "status");
      const stopWatching = await watchProject(project, (watched, again) => workbench.rebuild(watched, signal, again));
      await built;
      const { fetch } = playgroundRoutes(workbench, locals);
      const handler = createHandler({
        runners: () => workbench.runners,
        locals: () => locals,
        fallback: (request) => fetch(request),
        onError: showFailure,
        showInnerCalls: true,
      });
      const listener = await listen(handler, { host: "127.0.0.1", port }).catch(explainListenFailure);
      notice("The playground takes no token, so any program on this machine may use it. It is at");
      process.stdout.write(`${listener.url}\n`);
      await ended;
      await Promise.all([handler.handOver(HAND_OVER_MS), workbench.handOverEarlier(HAND_OVER_MS)]);
      await Promise.all([listener.close(0), stopWatching()]);
    });
    return EXIT.done;
  } finally {
    await workbench.close();
    await store.close();
  }
}

/** The only client is the developer, who needs the cause. */
function showFailure(error: unknown, id: string): { tellClient: string } {
  logFailure(error, id);
  return { tellClient: messageOf(error) };
}

function report({ diagnostics, failures, apps }: DevStatus): void {
  printDiagnostics(diagnostics);
  for (const failure of failures) notice(`error: ${failure}`);
  const names = apps.map(({ name }) => name).join(", ");
  if (failures.length === 0 && !hasErrors(diagnostics)) notice(`Serving ${names}`);
  else notice(names ? `Still serving the last good build of ${names}` : "Waiting for a build with no errors");
}

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { TestSpec } from "../../generator/ir.js";
import type { Event } from "../../runtime/core/event.js";
import { totalUsage } from "../../runtime/core/usage.js";
import { openEngine } from "../../runtime/sandbox/engines/open-engine.js";
import { completeGrants } from "../../runtime/sandbox/grants/checked-grants.js";
import { CommandError, EXIT, type ExitCode } from "../exit.js";
import { type App, loadApps } from "../load-app.js";
import { loadLocals } from "../locals-file.js";
import { findSpecs, openProject, shownPath } from "../project-files.js";
import { interruptible } from "../terminal/prompt.js";
import { styled } from "../terminal/text.js";
import { describeUsage } from "../terminal/usage.js";
import { renderJunit } from "../testing/junit.js";
import { countOf, renderFailure, renderResult, type SpecResults, type TestResult } from "../testing/report.js";
import { runTest, type TestSettings } from "../testing/run-test.js";

export interface TestOptions {
  readonly name?: string;
  readonly live?: boolean;
  readonly model?: string;
  readonly locals?: string;
  readonly junit?: string;
  readonly timeout: string;
  readonly spec: string;
  readonly out?: string;
}

const MAX_TIMEOUT_SECONDS = 86_400;

export async function test(specFiles: readonly string[], options: TestOptions): Promise<ExitCode> {
  const { name = "", model, junit } = options;
  const live = options.live === true || model !== undefined;
  const timeoutSeconds = Number(options.timeout);
  if (!(timeoutSeconds > 0 && timeoutSeconds <= MAX_TIMEOUT_SECONDS))
    throw new CommandError(`--timeout takes seconds, above 0 and up to ${MAX_TIMEOUT_SECONDS}`, EXIT.usage);
  const apps = await (specFiles.length > 0 ? loadApps(specFiles, options.out) : everySpec(options));
  const locals = await loadLocals(options.locals);

  // While one engine is open, the processes that engines share outlive each test's sandboxes.
  const engine = await openEngine(completeGrants({}));
  const { specs, interrupted } = await interruptible(async (signal) => ({
    specs: await runSpecs(apps, name, { live, model, locals, timeoutSeconds, signal }),
    interrupted: signal.aborted,
  })).finally(() => engine.close());

  if (junit !== undefined) {
    mkdirSync(dirname(junit), { recursive: true });
    writeFileSync(junit, renderJunit(specs));
  }
  const results = specs.flatMap((spec) => spec.results);
  if (results.length === 0) {
    const reason = name === "" ? 'add one under "tests" in a spec' : `no test's name holds ${JSON.stringify(name)}`;
    throw new CommandError(`no test ran: ${reason}`);
  }
  const passed = countOf(results, "passed");
  const failed = countOf(results, "failed");
  const skipped = countOf(results, "skipped");
  process.stdout.write(`\n${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}\n`);
  const usage = describeUsage(totalUsage(results.flatMap(({ calls = [] }) => calls)));
  if (usage) process.stdout.write(`${usage}\n`);
  if (interrupted) throw new CommandError("the tests were interrupted");
  if (passed + failed === 0) throw new CommandError("no test ran: give a test a script, or pass --live");
  return failed > 0 ? EXIT.failed : EXIT.done;
}

function everySpec({ spec, out = "generated" }: TestOptions): Promise<App[]> {
  const project = openProject(spec, out);
  const files = findSpecs(project).map((file) => shownPath(project.dir, file));
  return loadApps(files, resolve(out));
}

/** Runs one test at a time, since the handlers' modules are shared. */
async function runSpecs(apps: readonly App[], filter: string, settings: TestSettings): Promise<SpecResults[]> {
  const specs: SpecResults[] = [];
  for (const app of apps) {
    const chosen = app.spec.tests.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
    if (chosen.length === 0 || settings.signal.aborted) continue;
    const file = shownPath(app.options.projectDir, app.spec.file);
    process.stdout.write(`${styled("bold", file)}\n`);
    const results: TestResult[] = [];
    for (const one of chosen) {
      if (settings.signal.aborted) break;
      const result = await resultOf(app, one, settings);
      process.stdout.write(renderResult(result));
      results.push(result);
    }
    specs.push({ file, results });
  }
  return specs;
}

async function resultOf(app: App, one: TestSpec, settings: TestSettings): Promise<TestResult> {
  const { name } = one;
  const needsModel = [...app.spec.agents.values()].some(({ kind }) => kind === "model");
  if (needsModel && !one.script && !settings.live) return { name, status: "skipped", seconds: 0, failures: [] };
  const start = performance.now();
  const events: Event[] = [];
  const failures = await runTest(app, one, settings, events);
  return {
    name,
    status: failures.length > 0 ? "failed" : "passed",
    seconds: (performance.now() - start) / 1000,
    calls: events.filter(({ modelVersion }) => modelVersion !== undefined),
    failures: failures.map((failure) => ({ message: failure.message, details: renderFailure(app, failure) })),
  };
}

import { once } from "node:events";
import { hasErrors } from "../../generator/diagnostics/diagnostic.js";
import type { Project } from "../../generator/project.js";
import { type BuildResult, buildProject, resolveAndBuild } from "../build-project.js";
import { CommandError, EXIT, type ExitCode } from "../exit.js";
import type { Change } from "../output-files.js";
import { openProject, shownPath } from "../project-files.js";
import { diagnosticsAsJson, printDiagnostics } from "../terminal/diagnostics.js";
import { interruptible } from "../terminal/prompt.js";
import { counted, inert, notice, type Style, styled } from "../terminal/text.js";

export interface BuildOptions {
  readonly spec: string;
  readonly out: string;
  readonly check?: boolean;
  readonly watch?: boolean;
  readonly json?: boolean;
}

const LISTED_FILES = 20;
const DIFF_EDITS = 2000;
const DIFF_STYLES: Readonly<Record<string, Style>> = { "+": "green", "-": "red" };

export async function build(options: BuildOptions): Promise<ExitCode> {
  if (options.watch && options.check) throw new CommandError("--watch and --check cannot be used together", EXIT.usage);
  const project = openProject(options.spec, options.out);
  if (options.watch) {
    const { watchProject } = await import("../watch-project.js");
    await interruptible(async (signal) => {
      const ended = once(signal, "abort");
      const stop = await watchProject(project, async (watched) =>
        report(await resolveAndBuild(watched, signal), project, options),
      );
      await ended;
      await stop();
    });
    return EXIT.done;
  }
  const result = options.check ? buildProject(project, "check") : await resolveAndBuild(project);
  if (options.check && !options.json) await printDiffs(result.changes, project);
  report(result, project, options);
  return hasErrors(result.diagnostics) ? EXIT.failed : EXIT.done;
}

function report(
  { diagnostics, specs, changes, scaffolded }: BuildResult,
  { dir }: Project,
  options: BuildOptions,
): void {
  if (options.json) {
    process.stdout.write(`${diagnosticsAsJson(diagnostics)}\n`);
    return;
  }
  printDiagnostics(diagnostics);
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  if (errors > 0) {
    notice(`${counted(errors, "error")}${options.check ? "" : "; nothing was written"}`);
    return;
  }
  const lines = [
    ...changes.map(({ kind, path }) => `${kind === "orphaned" ? "removed" : "wrote"} ${shownPath(dir, path)}`),
    ...scaffolded.map((path) => `created ${shownPath(dir, path)}`),
  ];
  const outcome = lines.length === 0 ? "up to date" : `${counted(lines.length, "file")} changed`;
  const listed = lines.length > LISTED_FILES ? [] : lines;
  const summary = `${counted(specs.length, "spec")}, ${outcome}`;
  process.stdout.write(inert(`${[...listed, summary].join("\n")}\n`));
}

async function printDiffs(changes: readonly Change[], { dir }: Project): Promise<void> {
  const changed = changes.filter(({ kind }) => kind === "changed" || kind === "foreign");
  if (changed.length === 0) return;
  const { createTwoFilesPatch } = await import("diff");
  for (const { path, before, after } of changed) {
    const name = shownPath(dir, path);
    const patch = createTwoFilesPatch(name, name, before, after, "committed", "from the spec", {
      context: 3,
      maxEditLength: DIFF_EDITS,
    });
    const lines = (patch ?? `${name} differs in more than ${DIFF_EDITS} lines\n`).split("\n");
    for (const line of lines.filter((row) => !row.startsWith("="))) {
      process.stdout.write(`${styled(DIFF_STYLES[line.charAt(0)] ?? "dim", line)}\n`);
    }
  }
}

import { resolve } from "node:path";
import type { Code } from "../generator/diagnostics/catalogue.js";
import { type Diagnostic, diagnostic, hasErrors } from "../generator/diagnostics/diagnostic.js";
import { generate } from "../generator/generate.js";
import type { Project } from "../generator/project.js";
import { wholeFile } from "../generator/source/text-file.js";
import { CommandError } from "./exit.js";
import { applyChanges, type Change, createFile, findChanges } from "./output-files.js";
import { findSpecs, shownDiagnostics, shownPath } from "./project-files.js";

export interface BuildResult {
  /** With paths from the working directory. */
  readonly diagnostics: readonly Diagnostic[];
  readonly specs: readonly string[];
  readonly changes: readonly Change[];
  readonly scaffolded: readonly string[];
}

const DRIFT: Readonly<Record<Change["kind"], readonly [Code, string]>> = {
  missing: ["missing-output", 'this file is missing; run "adk-gen build"'],
  changed: ["changed-output", 'this file has changed from what its spec gives; run "adk-gen build"'],
  orphaned: ["orphaned-output", 'this file is orphaned: no spec gives it any more; run "adk-gen build"'],
  foreign: ["foreign-output", "a spec's output belongs here, but adk-gen did not write this file; move or delete it"],
};

/** Generates every spec. It writes nothing when there is an error, or when it only checks. */
export function buildProject(project: Project, mode: "write" | "check"): BuildResult {
  const specs = findSpecs(project);
  const generated = generate(specs, project);
  const changes = hasErrors(generated.diagnostics) ? [] : findChanges(generated.files, project);
  if (specs.length === 0 && changes.length === 0) {
    throw new CommandError(`there is no *.agent.yaml file in ${shownPath(project.dir, project.folders.spec)}`);
  }
  const drift = changes.filter(({ kind }) => mode === "check" || kind === "foreign");
  const diagnostics = [
    ...generated.diagnostics,
    ...drift.map(({ kind, path }) => diagnostic(DRIFT[kind][0], wholeFile(path), DRIFT[kind][1])),
  ];
  const result = { diagnostics: shownDiagnostics(project.dir, diagnostics), specs, changes, scaffolded: [] };
  if (mode === "check" || hasErrors(diagnostics)) return result;

  applyChanges(changes, project.dir);
  const scaffolded = [...generated.scaffolds].filter(([path, text]) => createFile(resolve(project.dir, path), text));
  return { ...result, scaffolded: scaffolded.map(([path]) => path) };
}

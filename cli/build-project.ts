import { resolve } from "node:path";
import type { Code } from "../generator/diagnostics/catalogue.js";
import { type Diagnostic, diagnostic, hasErrors } from "../generator/diagnostics/diagnostic.js";
import { type Generated, generate } from "../generator/generate.js";
import type { PackageRequest } from "../generator/lower/packages.js";
import type { Project } from "../generator/project.js";
import { wholeFile } from "../generator/source/text-file.js";
import { CommandError } from "./exit.js";
import { applyChanges, type Change, createFile, findChanges } from "./output-files.js";
import { changedWheels, lockChanges } from "./packages/lock-files.js";
import { findSpecs, shownDiagnostics, shownPath } from "./project-files.js";

export interface BuildResult {
  /** The paths in these diagnostics are relative to the working directory. */
  readonly diagnostics: readonly Diagnostic[];
  readonly specs: readonly string[];
  readonly changes: readonly Change[];
  readonly scaffolded: readonly string[];
  readonly packages: readonly PackageRequest[];
}

const DRIFT: Readonly<Record<Change["kind"], readonly [Code, string]>> = {
  missing: ["missing-output", 'this file is missing; run "adk-gen build"'],
  changed: ["changed-output", 'this file is out of date: it is not what its spec now gives; run "adk-gen build"'],
  orphaned: ["orphaned-output", 'this file is orphaned: no spec gives it any more; run "adk-gen build"'],
  foreign: ["foreign-output", "a spec's output belongs here, but adk-gen did not write this file; move or delete it"],
};

const MENDED_BY_RESOLVING: ReadonlySet<Code> = new Set(["missing-lock", "outdated-lock", "changed-wheel"]);

/**
 * Builds. When a lock is all that is wrong, it first resolves the packages and checks that they import. Only those
 * steps can use the network.
 */
export async function resolveAndBuild(project: Project, signal?: AbortSignal): Promise<BuildResult> {
  const built = buildProject(project, "write");
  const others = built.diagnostics.filter(({ code }) => !MENDED_BY_RESOLVING.has(code));
  if (others.length === built.diagnostics.length || hasErrors(others)) return { ...built, diagnostics: others };
  const { resolveLocks } = await import("./packages/resolve-locks.js");
  const { diagnostics: found, locks } = await resolveLocks(built.packages, project.dir, signal);
  const diagnostics = [...found];
  if (!hasErrors(found)) {
    const { checkImports } = await import("./packages/check-imports.js");
    diagnostics.push(...(await checkImports(built.specs, withLocks(project, locks), built.packages, signal)));
  }
  const result = hasErrors(diagnostics) ? { ...built, diagnostics: others } : buildProject(project, "write", locks);
  return { ...result, diagnostics: [...result.diagnostics, ...shownDiagnostics(project.dir, diagnostics)] };
}

/**
 * Generates every spec, with `locks` in place of the files at their paths.
 * It writes nothing when there is an error, or when it only checks.
 */
export function buildProject(
  project: Project,
  mode: "write" | "check",
  locks: ReadonlyMap<string, string> = new Map(),
): BuildResult {
  const generated = generate(findSpecs(project), withLocks(project, locks));
  const { specs, packages } = generated;
  const found = [...generated.diagnostics, ...changedWheels(packages, project.dir)];
  const changes = hasErrors(found)
    ? []
    : [...lockChanges(specs, packages, locks, project.dir), ...findChanges(generated.files, project)];
  if (specs.length === 0 && changes.length === 0) {
    throw new CommandError(`there is no *.agent.yaml file in ${shownPath(project.dir, project.folders.spec)}`);
  }
  const drift = changes.filter(({ kind }) => mode === "check" || kind === "foreign");
  const diagnostics = [
    ...found,
    ...drift.map(({ kind, path }) => {
      const [code, message] = DRIFT[kind];
      return diagnostic(code, wholeFile(path), message);
    }),
  ];
  const result = { diagnostics: shownDiagnostics(project.dir, diagnostics), specs, changes, scaffolded: [], packages };
  if (mode === "check" || hasErrors(diagnostics)) return result;

  return { ...result, scaffolded: writeOutput(changes, generated.scaffolds, project.dir) };
}

/** Returns the paths of the handlers files that it created. */
export function writeOutput(changes: readonly Change[], scaffolds: Generated["scaffolds"], dir: string): string[] {
  applyChanges(changes, dir);
  const scaffolded: string[] = [];
  for (const [path, text] of scaffolds) if (createFile(resolve(dir, path), text)) scaffolded.push(path);
  return scaffolded;
}

function withLocks(project: Project, locks: ReadonlyMap<string, string>): Project {
  return {
    ...project,
    read(path) {
      const lock = locks.get(path);
      return lock === undefined ? project.read(path) : Buffer.from(lock);
    },
  };
}

import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { compileSpec } from "../../generator/compile.js";
import { hasErrors } from "../../generator/diagnostics/diagnostic.js";
import type { Spec } from "../../generator/ir.js";
import { isLibrary } from "../../generator/ir-queries.js";
import type { Project } from "../../generator/project.js";
import { resolveLinks } from "../../runtime/machine/host-path.js";
import { CARRIED_FOLDER } from "../../runtime/machine/package-file.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { buildProject } from "../build-project.js";
import { besideContents } from "../bundle/beside-contents.js";
import { serverContents } from "../bundle/server-contents.js";
import { writeFolder, writtenBefore } from "../bundle/write-folder.js";
import { CommandError, EXIT, type ExitCode } from "../exit.js";
import { findSpecs, openProject, shownPath } from "../project-files.js";
import { printDiagnostics } from "../terminal/diagnostics.js";
import { inert, notice } from "../terminal/text.js";

export interface BundleOptions {
  readonly to: string;
  readonly beside?: string;
  readonly spec: string;
  readonly out: string;
}

export async function bundle(options: BundleOptions): Promise<ExitCode> {
  const summary = await (options.beside === undefined ? bundleServer(options) : copyBeside(options.beside, options));
  process.stdout.write(inert(`${summary}\n`));
  return EXIT.done;
}

async function bundleServer({ to, spec, out }: BundleOptions): Promise<string> {
  const target = resolveLinks(resolve(to));
  const project = openProject(spec, out);
  for (const folder of Object.values(project.folders)) {
    if (folder !== "." && contains(resolve(project.dir, folder), target))
      throw new CommandError(`the bundle cannot lie in ${shownPath(project.dir, folder)}`, EXIT.usage);
  }
  writtenBefore(target);
  const specs = builtSpecs(project);
  const { contents, notes } = await serverContents(specs, project.dir, target);
  const others = writeFolder(target, contents);
  for (const note of notes) notice(note);
  for (const path of others) notice(`kept ${shownPath(target, path)}, which is no part of the bundle: do not ship it`);
  const names = specs.map(({ name }) => name).join(", ");
  return `bundled ${names}; run "node ${shownPath(target, "server.js")}"`;
}

/** Puts what another bundler cannot carry where the code that it made will find it. */
async function copyBeside(output: string, { spec, out }: BundleOptions): Promise<string> {
  const found = statSync(output, { throwIfNoEntry: false });
  if (!found) throw new CommandError(`there is no ${output}; --beside takes what a bundler has written`, EXIT.usage);
  const target = resolveLinks(resolve(join(found.isDirectory() ? output : dirname(output), CARRIED_FOLDER)));
  writtenBefore(target);
  const project = openProject(spec, out);
  // A program that uses the library alone has no specs.
  const hasSpecs = existsSync(resolve(project.dir, project.folders.spec)) && findSpecs(project).length > 0;
  const { contents, notes } = await besideContents(hasSpecs ? builtSpecs(project) : [], project, target);
  writeFolder(target, contents);
  if (!hasSpecs) notice(`there is no spec in ${spec}, so no wheel or mount was carried`);
  for (const note of notes) notice(note);
  return `wrote ${shownPath(target, ".")}`;
}

/** The project's specs, but for its libraries. It throws unless the generated code is what they give. */
function builtSpecs(project: Project): Spec[] {
  const checked = buildProject(project, "check");
  if (hasErrors(checked.diagnostics)) {
    printDiagnostics(checked.diagnostics);
    const problem = checked.changes.length > 0 ? "the generated code is stale" : "the specs have errors";
    throw new CommandError(`${problem}, so nothing was bundled; run "adk-gen build"`);
  }
  const specs = findSpecs(project).flatMap((file) => compileSpec(file, project).result?.spec ?? []);
  return specs.filter((spec) => !isLibrary(spec));
}

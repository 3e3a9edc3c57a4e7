import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import type { Place } from "../../generator/diagnostics/diagnostic.js";
import { Refusal } from "../../generator/import/config-field.js";
import { importProject } from "../../generator/import/import-project.js";
import { handlersPathOf, stemOf } from "../../generator/names.js";
import type { Project } from "../../generator/project.js";
import { slashed } from "../../runtime/machine/host-path.js";
import { CommandError, EXIT, type ExitCode } from "../exit.js";
import { createFile } from "../output-files.js";
import { findSpecs, openProject, readerAt, shownPath } from "../project-files.js";
import { counted, inert, notice } from "../terminal/text.js";

export interface ImportOptions {
  readonly spec: string;
  readonly out: string;
}

export function importConfig(config: string, options: ImportOptions): ExitCode {
  const inFolder = join(config, "root_agent.yaml");
  const rootFile = existsSync(inFolder) ? inFolder : config;
  const folder = dirname(rootFile);
  const project = openProject(options.spec, options.out);
  const specPath = posix.join(project.folders.spec, `${appName(folder)}.agent.yaml`);
  const at = ({ file, line, column }: Place): string => `${slashed(join(folder, file))}:${line}:${column}`;
  try {
    const { spec, handlers, notes } = importProject(basename(rootFile), readerAt(folder), specPath, project);
    const created = createAll(project, specPath, { [specPath]: spec, [handlersPathOf(specPath)]: handlers });
    const listed = new Set(notes.map(({ place, message }) => `${at(place)} ${message}`));
    const next =
      listed.size > 0 ? `${counted(listed.size, "note")}, which the spec repeats as comments` : "all is carried over";
    const lines = [...listed, ...created.map((path) => `created ${path}`), `${next}; next, run "adk-gen build"`];
    process.stdout.write(inert(`${lines.join("\n")}\n`));
    return EXIT.done;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    notice(`${at(error.place)} error: ${error.message}\nnothing was written`);
    return EXIT.failed;
  }
}

/** The spec is named after the folder, as ADK names an app, so that the app's clients keep their URLs. */
function appName(folder: string): string {
  const name = basename(resolve(folder)).replace(/[^\p{L}\p{N}_-]+/gu, "_");
  return /[\p{L}\p{Nd}]/u.test(name) ? name : "imported";
}

/** Writes nothing if any of the files exists, or a spec that would generate the same module. */
function createAll(project: Project, specPath: string, files: Readonly<Record<string, string>>): string[] {
  const { dir, folders } = project;
  const namesakes = (existsSync(resolve(dir, folders.spec)) ? findSpecs(project) : []).filter(
    (path) => stemOf(path).toLowerCase() === stemOf(specPath).toLowerCase(),
  );
  const refusal = (path: string): CommandError =>
    new CommandError(`${shownPath(dir, path)} already exists, and import overwrites nothing; move it, or pass --spec`);
  const [present] = [
    ...namesakes,
    ...Object.keys(files).filter((path) => lstatSync(resolve(dir, path), { throwIfNoEntry: false })),
  ];
  if (present !== undefined) throw refusal(present);
  return Object.entries(files).map(([path, text]) => {
    if (!createFile(resolve(dir, path), () => text)) throw refusal(path);
    return shownPath(dir, path);
  });
}

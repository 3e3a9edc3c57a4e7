import { resolve } from "node:path";
import { CommandError } from "./exit.js";
import { loadApps } from "./load-app.js";
import { loadLocals } from "./locals-file.js";
import type { LoadApps, ServedApp } from "./open-apps.js";
import { findSpecs, openProject, shownPath } from "./project-files.js";

export interface ProjectOptions {
  readonly spec: string;
  readonly out: string;
  readonly locals?: string;
}

/** Every spec of the project that has an agent. It throws if there is none. */
export async function loadProjectApps(options: ProjectOptions): ReturnType<LoadApps> {
  const project = openProject(options.spec, options.out);
  const specFiles = findSpecs(project).map((file) => shownPath(project.dir, file));
  const apps = (await loadApps(specFiles, resolve(options.out))).map(
    (app): ServedApp => ({ declaration: app.declaration, create: (model) => app.create({ ...app.options, model }) }),
  );
  if (apps.length === 0)
    throw new CommandError(`there is no spec${specFiles.length > 0 ? " with an agent" : ""} in ${options.spec}`);
  return { projectDir: project.dir, apps, locals: await loadLocals(options.locals) };
}

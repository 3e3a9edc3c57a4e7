import { resolve } from "node:path";
import { CommandError, type ExitCode } from "../exit.js";
import { loadApps } from "../load-app.js";
import { loadLocals } from "../locals-file.js";
import { findSpecs, openProject, shownPath } from "../project-files.js";
import { type ServedApp, type ServingOptions, serveApps } from "../serve-apps.js";

export interface ServeOptions extends ServingOptions {
  readonly spec: string;
  readonly out: string;
}

export function serve(options: ServeOptions): Promise<ExitCode> {
  return serveApps(options, async () => {
    const project = openProject(options.spec, options.out);
    const specFiles = findSpecs(project).map((file) => shownPath(project.dir, file));
    const apps = (await loadApps(specFiles, resolve(options.out))).map(
      (app): ServedApp => ({ declaration: app.declaration, create: (model) => app.create({ ...app.options, model }) }),
    );
    if (apps.length === 0)
      throw new CommandError(`there is no spec${specFiles.length > 0 ? " with an agent" : ""} in ${options.spec}`);
    return { projectDir: project.dir, apps, locals: await loadLocals(options.locals) };
  });
}

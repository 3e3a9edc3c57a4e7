import type { ExitCode } from "../exit.js";
import { loadProjectApps, type ProjectOptions } from "../project-apps.js";
import { type ServingOptions, serveApps } from "../serve-apps.js";

export function serve(options: ServingOptions & ProjectOptions): Promise<ExitCode> {
  return serveApps(options, () => loadProjectApps(options));
}

import { compileWorkflow } from "../../runtime/temporal/workflow.js";
import type { ExitCode } from "../exit.js";
import { loadProjectApps, type ProjectOptions } from "../project-apps.js";
import { type WorkingOptions, workForApps } from "../work-for-apps.js";

export function worker(options: WorkingOptions & ProjectOptions): Promise<ExitCode> {
  return workForApps(options, () => loadProjectApps(options), compileWorkflow);
}

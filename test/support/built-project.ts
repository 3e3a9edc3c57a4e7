import { buildProject } from "../../cli/build-project.js";
import { openProject } from "../../cli/project-files.js";
import { hasErrors } from "../../generator/diagnostics/diagnostic.js";
import { renderDiagnostic } from "../../generator/diagnostics/render.js";
import { scratchProject } from "./scratch.js";

/** A scratch project with its generated files. It is built in this process, many times sooner than by the command. */
export function builtProject(files: Parameters<typeof scratchProject>[0]) {
  const project = scratchProject(files);
  const { diagnostics } = buildProject(openProject(project.path("spec"), project.path("generated")), "write");
  if (hasErrors(diagnostics)) throw new Error(diagnostics.map(renderDiagnostic).join(""));
  return project;
}

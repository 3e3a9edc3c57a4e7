import { type Diagnostic, hasErrors } from "../../generator/diagnostics/diagnostic.js";
import { generate } from "../../generator/generate.js";
import type { Project } from "../../generator/project.js";
import { writeOutput } from "../build-project.js";
import { findChanges } from "../output-files.js";
import { changedWheels } from "../packages/lock-files.js";
import { findSpecs, shownPath } from "../project-files.js";

/**
 * A build with an error writes nothing. This writes the output of each spec that `diagnostics` do not touch, itself or
 * through an import, and returns those specs.
 */
export function buildSoundSpecs(project: Project, diagnostics: readonly Diagnostic[]): string[] {
  const broken = new Set(diagnostics.filter(({ severity }) => severity === "error").map(({ file }) => file));
  const sound: string[] = [];
  for (const spec of findSpecs(project)) {
    const generated = generate([spec], project);
    if (generated.specs.some((path) => broken.has(shownPath(project.dir, path)))) continue;
    if (hasErrors([...generated.diagnostics, ...changedWheels(generated.packages, project.dir)])) continue;
    const changes = findChanges(generated.files, project).filter(({ kind }) => kind !== "orphaned");
    if (changes.some(({ kind }) => kind === "foreign")) continue;
    writeOutput(changes, generated.scaffolds, project.dir);
    sound.push(spec);
  }
  return sound;
}

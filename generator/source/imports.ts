import { win32 } from "node:path";
import { quote } from "../diagnostics/suggest.js";
import { SPEC_FILE } from "../names.js";
import { type Project, pathFrom } from "../project.js";
import type { Source } from "./source.js";
import type { Path } from "./tree.js";

const MAX_DEPTH = 100;

/** One entry of a spec's `imports`. */
export interface ImportStep {
  readonly source: Source;
  readonly at: Path;
}

/** The path of the spec that the last of these steps imports. Each earlier one has led to the next. */
export function resolveImport(written: string, steps: readonly ImportStep[], project: Project): string | undefined {
  const { source, at } = steps.at(-1) as ImportStep;
  const path = pathFrom(source.file.path, written);
  const start = steps.findIndex((step) => step.source.file.path === path);
  if (!SPEC_FILE.test(path) || win32.isAbsolute(path)) {
    source.report("invalid-import", at, `${quote(written)} is not a relative path that ends in .agent.yaml`);
  } else if (start >= 0) {
    const places = steps.slice(start).map((step) => `${step.source.file.path}:${step.source.placeOf(step.at).line}`);
    source.report("import-cycle", at, `${path} would import itself: ${[...places, path].join(" -> ")}`);
  } else if (steps.length > MAX_DEPTH) {
    source.report("limit-exceeded", at, `imports are nested more than ${MAX_DEPTH} deep`);
  } else {
    const found = project.read(path);
    if (typeof found !== "string") return path;
    source.report("unreadable-file", at, `cannot read ${path}: ${found}`);
  }
  return undefined;
}

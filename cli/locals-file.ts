import type { Locals } from "../runtime/core/context.js";
import { importModule } from "./import-module.js";
import { readLocals } from "./read-locals.js";

/** What `--locals` gives in a project, where a module may be TypeScript. */
export function loadLocals(file: string | undefined): Promise<Locals> {
  return readLocals(file, importModule);
}

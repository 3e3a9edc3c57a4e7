import { compileScript } from "../generator/compile.js";
import type { Spec } from "../generator/ir.js";
import type { Script } from "../runtime/models/scripted.js";
import { CommandError } from "./exit.js";
import { readerAt } from "./project-files.js";
import { printDiagnostics } from "./terminal/diagnostics.js";

/** A script is checked only against the names and kinds of the agents, which a bundle knows without its specs. */
interface WithAgents {
  readonly agents: ReadonlyMap<string, { readonly kind: string }>;
}

export function loadScript(file: string, specs: readonly WithAgents[]): Script {
  const { diagnostics, result } = compileScript(file, readerAt("."), specs as readonly Spec[]);
  printDiagnostics(diagnostics);
  if (!result) throw new CommandError(`the script ${file} has errors`);
  return result;
}

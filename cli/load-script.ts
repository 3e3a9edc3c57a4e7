import type { WithAgents } from "../generator/checks/tests.js";
import { compileScript } from "../generator/compile.js";
import type { Script } from "../runtime/models/scripted.js";
import { CommandError } from "./exit.js";
import { readerAt } from "./project-files.js";
import { printDiagnostics } from "./terminal/diagnostics.js";

export function loadScript(file: string, specs: readonly WithAgents[]): Script {
  const { diagnostics, result } = compileScript(file, readerAt("."), specs);
  printDiagnostics(diagnostics);
  if (!result) throw new CommandError(`the script ${file} has errors`);
  return result;
}

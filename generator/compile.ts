import type { Script } from "../runtime/models/scripted.js";
import { checkAgents } from "./checks/agents.js";
import { checkNames } from "./checks/names.js";
import { checkSandboxes } from "./checks/sandboxes.js";
import { checkState } from "./checks/state.js";
import type { WithAgents } from "./checks/tests.js";
import { checkScriptAgents, checkTests } from "./checks/tests.js";
import { checkTypes } from "./checks/types.js";
import { checkUsage } from "./checks/usage.js";
import { type Diagnostic, hasErrors, inReadingOrder } from "./diagnostics/diagnostic.js";
import type { Spec } from "./ir.js";
import { Lowering } from "./lower/lowering.js";
import type { PackageRequest } from "./lower/packages.js";
import { lowerSpec } from "./lower/spec.js";
import { lowerScript } from "./lower/tests.js";
import type { Project } from "./project.js";
import { loadDocument } from "./source/load.js";
import type { Source } from "./source/source.js";
import type { ReadFile } from "./source/text-file.js";

/** There is a result only when there is no error. */
export interface Compiled<T> {
  readonly diagnostics: readonly Diagnostic[];
  readonly result?: T;
}

/** Reads, lowers and checks one spec. */
export function compileSpec(
  path: string,
  project: Project,
): Compiled<{ spec: Spec; source: Source }> & { readonly packages?: PackageRequest | undefined } {
  const { diagnostics, valid } = loadDocument("spec", path, project.read);
  if (!valid) return outcome(diagnostics);
  const { source, data } = valid;
  const lowering = new Lowering(source, project);
  const spec = lowerSpec(lowering, data);
  checkNames(spec, source);
  const typesAreSound = checkTypes(spec, source);
  checkAgents(spec, source);
  checkState(spec, lowering);
  checkSandboxes(spec, lowering);
  checkTests(spec, lowering, typesAreSound);
  if (!hasErrors(diagnostics)) checkUsage(spec, lowering);
  return { ...outcome(diagnostics, { spec, source }), packages: lowering.packages };
}

/** Reads a script file, and checks that each agent that it names is a model agent of one of `specs`. */
export function compileScript(path: string, read: ReadFile, specs: readonly WithAgents[]): Compiled<Script> {
  const { diagnostics, valid } = loadDocument("script", path, read);
  if (!valid) return outcome(diagnostics);
  const script = lowerScript(valid.source, valid.data, []);
  const unknown = Object.keys(script).filter((name) => !specs.some((spec) => spec.agents.get(name)?.kind === "model"));
  if (specs[0]) checkScriptAgents(unknown, [], specs[0], valid.source);
  return outcome(diagnostics, script);
}

function outcome<T>(found: readonly Diagnostic[], result?: T): Compiled<T> {
  const diagnostics = inReadingOrder(found);
  return result === undefined || hasErrors(diagnostics) ? { diagnostics } : { diagnostics, result };
}

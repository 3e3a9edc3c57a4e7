import type { Script } from "../runtime/models/scripted.js";
import { checkAgents } from "./checks/agents.js";
import { checkCalls } from "./checks/calls.js";
import { checkCollisions } from "./checks/collisions.js";
import { checkModels } from "./checks/models.js";
import { checkNames } from "./checks/names.js";
import { checkPaths } from "./checks/paths.js";
import { checkSandboxes } from "./checks/sandboxes.js";
import { checkState } from "./checks/state.js";
import type { WithAgents } from "./checks/tests.js";
import { checkScriptAgents, checkTests } from "./checks/tests.js";
import { checkTypes } from "./checks/types.js";
import { checkUsage } from "./checks/usage.js";
import { type Diagnostic, hasErrors, inReadingOrder } from "./diagnostics/diagnostic.js";
import type { Spec } from "./ir.js";
import { Lowering, type StateRead } from "./lower/lowering.js";
import type { PackageRequest } from "./lower/packages.js";
import { lowerSpec } from "./lower/spec.js";
import { lowerScript } from "./lower/tests.js";
import type { Project } from "./project.js";
import { type ImportStep, resolveImport } from "./source/imports.js";
import { loadDocument } from "./source/load.js";
import type { Source, Where } from "./source/source.js";
import type { ReadFile } from "./source/text-file.js";

/** There is a result only when there is no error. */
export interface Compiled<T> {
  readonly diagnostics: readonly Diagnostic[];
  readonly result?: T;
}

export interface CompiledSpec extends Compiled<CheckedSpec> {
  readonly packages?: PackageRequest | undefined;
}

interface CheckedSpec {
  readonly spec: Spec;
  readonly source: Source;
  readonly reads: readonly StateRead[];
  readonly imports: readonly CheckedSpec[];
}

/** Reads, lowers and checks one spec. Its diagnostics include those of the specs that it imports. */
export function compileSpec(path: string, project: Project): CompiledSpec {
  return new Compilation(project).compile(path);
}

/** Compiles each spec of a project once, however many import it. */
export class Compilation {
  /** By path, in the order in which they were finished. */
  readonly specs: Map<string, CompiledSpec> = new Map();
  readonly #project: Project;
  readonly #importing: ImportStep[] = [];

  constructor(project: Project) {
    this.#project = project;
  }

  compile(path: string): CompiledSpec {
    const compiled = this.specs.get(path) ?? this.#compileAnew(path);
    this.specs.set(path, compiled);
    return compiled;
  }

  #compileAnew(path: string): CompiledSpec {
    const { diagnostics, valid } = loadDocument("spec", path, this.#project.read);
    if (!valid) return outcome(diagnostics);
    const { source, data } = valid;
    const imported = new Map<CheckedSpec, Where>();
    const inherited: Diagnostic[] = [];
    let isWhole = !source.isDamaged(["imports"]);
    for (const [index, written] of (data.imports ?? []).entries()) {
      const step = { source, at: ["imports", index] };
      const target = resolveImport(written, [...this.#importing, step], this.#project);
      this.#importing.push(step);
      const compiled = target === undefined ? undefined : this.compile(target);
      this.#importing.pop();
      for (const found of compiled?.diagnostics ?? []) inherited.push(found);
      const result = compiled?.result;
      for (const one of result ? [...result.imports, result] : []) if (!imported.has(one)) imported.set(one, step.at);
      isWhole &&= result !== undefined;
    }
    // Without all of its imports, every name that they declare would be reported as unknown.
    if (!isWhole) return outcome([...inherited, ...diagnostics]);

    const imports = [...imported.keys()];
    const lowering = new Lowering(
      source,
      this.#project,
      imports.map(({ spec }) => spec),
    );
    source.imported = imports.map((one) => one.source);
    const spec = lowerSpec(lowering, data);
    const parties = [...Array.from(imported, ([one, importedAt]) => ({ ...one, importedAt })), { spec, source }];
    if (imports.length === 0 || checkCollisions(parties, source)) checkSpec(spec, lowering, imports);
    const result = { spec, source, reads: lowering.stateReads, imports };
    return { ...outcome([...inherited, ...diagnostics], result), packages: lowering.packages };
  }
}

function checkSpec(spec: Spec, lowering: Lowering, imports: readonly CheckedSpec[]): void {
  const { source, stateReads } = lowering;
  checkNames(spec, source);
  const typesAreSound = checkTypes(spec, source);
  checkAgents(spec, source);
  checkModels(spec, source);
  checkState(spec, lowering);
  checkCalls(spec, source);
  if (typesAreSound) checkPaths(spec, source, [...imports.flatMap(({ reads }) => reads), ...stateReads]);
  checkSandboxes(spec, lowering);
  checkTests(spec, lowering, typesAreSound);
  if (!hasErrors(source.diagnostics)) checkUsage(spec, lowering);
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

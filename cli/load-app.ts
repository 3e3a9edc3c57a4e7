import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { compileSpec } from "../generator/compile.js";
import { declarationOf } from "../generator/emit/declaration.js";
import type { Spec } from "../generator/ir.js";
import { isLibrary, specsWithHandlers } from "../generator/ir-queries.js";
import { handlersPathOf, moduleNames, SPEC_FILE, stemOf } from "../generator/names.js";
import type { Source } from "../generator/source/source.js";
import type { AppOptions } from "../runtime/app/assembly.js";
import type { AppDeclaration } from "../runtime/app/declaration.js";
import { findProjectDir } from "../runtime/app/project-dir.js";
import type { Agent } from "../runtime/core/agent.js";
import { messageOf } from "../runtime/core/error.js";
import { apiOf, parseModelReference } from "../runtime/models/reference.js";
import { isRecord } from "../runtime/values/json.js";
import { CommandError, EXIT } from "./exit.js";
import { type HandlersFile, joinHandlers } from "./handlers.js";
import { type ImportModule, importModule } from "./import-module.js";
import { openProject, shownDiagnostics, shownPath } from "./project-files.js";
import { printDiagnostics } from "./terminal/diagnostics.js";

export { loadScript } from "./load-script.js";

/** A spec's generated module, known to be up to date, and its handlers. */
export interface App {
  readonly spec: Spec;
  readonly source: Source;
  readonly declaration: AppDeclaration;
  readonly moduleUrl: string;
  /** The handlers and the project's root. */
  readonly options: AppOptions<object> & { readonly projectDir: string };
  /** The module's own factory. */
  create(options: AppOptions<object>): Agent;
}

export interface Importer {
  importGenerated: ImportModule;
  importHandlers: ImportModule;
  /** Runs before anything of the project's is imported. */
  prepare?(spec: Spec): Promise<void>;
}

const IMPORT_ONCE: Importer = { importGenerated: importModule, importHandlers: importModule };

/** Loads the first model's SDK ahead of TypeScript's hooks, through which its many files take three times as long. */
export function importerWithSdk(override: string | undefined): Importer {
  return {
    ...IMPORT_ONCE,
    async prepare({ root, agents, models }) {
      const first = [agents.get(root), ...agents.values()].find((agent) => agent?.kind === "model");
      const name = override ?? first?.model ?? "";
      const model = models.get(name) ?? parseModelReference(name);
      if (!model) return;
      const { ADAPTERS } = await import("../runtime/models/connect.js");
      // A missing SDK is reported by the call that needs it.
      await ADAPTERS[apiOf(model)]().catch(() => {});
    },
  };
}

export async function loadApp(specFile: string, out: string | undefined, importer = IMPORT_ONCE): Promise<App> {
  const app = await loadUnlessLibrary(specFile, out, importer);
  if (!app) throw new CommandError(`${specFile} is a library: it has no agent to run`, EXIT.usage);
  return app;
}

export async function loadUnlessLibrary(
  specFile: string,
  out: string | undefined,
  importer = IMPORT_ONCE,
): Promise<App | undefined> {
  if (!SPEC_FILE.test(specFile))
    throw new CommandError(`${specFile} is not a spec: a spec's name ends in .agent.yaml`, EXIT.usage);
  const moduleFile = resolve(out ?? defaultOut(specFile), `${stemOf(specFile)}.ts`);
  const found = openProject(dirname(specFile), dirname(moduleFile));
  const { dir } = found;
  const specPath = `${found.folders.spec}/${basename(specFile)}`.replace(/^\.\//, "");
  const compiled = compileSpec(specPath, found);
  if (compiled.result && isLibrary(compiled.result.spec)) return undefined;
  if (compiled.result) await importer.prepare?.(compiled.result.spec);
  const loaded = existsSync(moduleFile)
    ? await importer.importGenerated(moduleFile).catch((error: unknown) => ({ error }))
    : {};
  const declaration = "declaration" in loaded ? (loaded.declaration as AppDeclaration) : undefined;

  // The spec may lie in a subfolder of the one that was built.
  const folders = { ...found.folders, spec: declaration?.folders?.spec ?? found.folders.spec };
  const { diagnostics, result } =
    folders.spec === found.folders.spec ? compiled : compileSpec(specPath, { ...found, folders });
  if (!result) {
    printDiagnostics(shownDiagnostics(dir, diagnostics));
    throw new CommandError(`${specFile} has errors; mend them and run "adk-gen build"`);
  }
  const { spec, source } = result;
  const shown = shownPath(dir, join(folders.generated, basename(moduleFile)));
  const rebuild = `run "${buildCommand(shownPath(dir, folders.spec), dirname(shown))}"`;
  if ("error" in loaded)
    throw new CommandError(
      `cannot load ${shown}: ${messageOf(loaded.error)}\nInstall adk-gen in this project, and ${rebuild}.`,
    );
  const create: unknown = Reflect.get(loaded, moduleNames(spec.name).factory);
  if (
    !declaration ||
    typeof create !== "function" ||
    JSON.stringify(declaration) !== JSON.stringify(declarationOf(spec))
  ) {
    throw new CommandError(`${shown} is ${existsSync(moduleFile) ? "stale" : "missing"}; ${rebuild}`);
  }
  const files: HandlersFile[] = [];
  for (const { file, handlers } of specsWithHandlers(spec)) {
    const exported = await loadHandlers(shownPath(dir, handlersPathOf(file)), rebuild, importer);
    files.push({ names: [...handlers.keys()], exported });
  }
  return {
    spec,
    source,
    declaration,
    moduleUrl: pathToFileURL(moduleFile).href,
    options: { handlers: joinHandlers(files), projectDir: dir },
    create: create as App["create"],
  };
}

/** It passes over libraries. */
export async function loadApps(specFiles: readonly string[], out: string | undefined): Promise<App[]> {
  const apps = new Map<string, App>();
  for (const file of specFiles) {
    const first = apps.get(stemOf(file));
    if (first) throw new CommandError(`${first.spec.file} and ${file} name the same app; rename one`);
    const app = await loadUnlessLibrary(file, out);
    if (app) apps.set(stemOf(file), app);
  }
  return [...apps.values()];
}

/** The `generated` folder of the working directory, or else that of the spec's own project. */
function defaultOut(specFile: string): string {
  const project = findProjectDir(dirname(specFile));
  const isHere = project === undefined || (project === findProjectDir(".") && existsSync("generated"));
  return isHere ? "generated" : join(project, "generated");
}

function buildCommand(spec: string, out: string): string {
  const flags = [spec === "spec" ? "" : ` --spec ${spec}`, out === "generated" ? "" : ` --out ${out}`];
  return `adk-gen build${flags.join("")}`;
}

async function loadHandlers(file: string, rebuild: string, importer: Importer): Promise<object> {
  if (!existsSync(file)) throw new CommandError(`${file} is missing; ${rebuild} to create it`);
  const { default: handlers } = await importer.importHandlers(resolve(file)).catch((error: unknown) => {
    throw new CommandError(`cannot load ${file}: ${messageOf(error)}`);
  });
  if (!isRecord(handlers)) throw new CommandError(`${file} must default-export the handlers`);
  return handlers;
}

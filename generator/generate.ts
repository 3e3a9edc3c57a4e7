import { Compilation } from "./compile.js";
import { type Diagnostic, diagnostic, distinct, hasErrors } from "./diagnostics/diagnostic.js";
import { emitGrantsPage } from "./emit/grants/page.js";
import { emitModule } from "./emit/module.js";
import { emitScaffold } from "./emit/scaffold.js";
import { emitStubs } from "./emit/stub-file.js";
import { isLibrary } from "./ir-queries.js";
import type { PackageRequest } from "./lower/packages.js";
import { handlersPathOf, stemOf } from "./names.js";
import type { Project } from "./project.js";
import { wholeFile } from "./source/text-file.js";

export interface Generated {
  readonly diagnostics: readonly Diagnostic[];
  /** The paths of the given specs, and of any others that they import. */
  readonly specs: readonly string[];
  /** The text of each generated file, by its path. It is empty when there is an error. */
  readonly files: ReadonlyMap<string, string>;
  /** The handlers files, each to be written only where there is none. */
  readonly scaffolds: ReadonlyMap<string, () => string>;
  /**
   * The packages that each spec requires. They are given even when a lock is missing or outdated, so that it can be
   * resolved.
   */
  readonly packages: readonly PackageRequest[];
}

/** Generates the output of every spec. It reads through `project` and writes nothing. */
export function generate(specPaths: readonly string[], project: Project): Generated {
  const compilation = new Compilation(project);
  for (const path of specPaths) compilation.compile(path);
  const paths = [...new Set([...specPaths, ...compilation.specs.keys()])];
  const compiled = paths.map((path) => compilation.compile(path));
  const diagnostics = [...duplicateStems(paths), ...distinct(compiled.flatMap((one) => one.diagnostics))];
  const specs = compiled.flatMap(({ result }) => result?.spec ?? []);
  const packages = compiled.flatMap((one) => one.packages ?? []);

  const files = new Map<string, string>();
  const scaffolds = new Map<string, () => string>();
  for (const spec of hasErrors(diagnostics) ? [] : specs) {
    const stem = `${project.folders.generated}/${spec.name}`.replace(/^\.\//, "");
    files.set(`${stem}.ts`, emitModule(spec));
    for (const [extension, stubs] of emitStubs(spec)) files.set(`${stem}.${extension}`, stubs);
    files.set(`${stem}.grants.md`, emitGrantsPage(spec));
    const isInstalled = spec.file.split("/").includes("node_modules");
    if (!isInstalled && (!isLibrary(spec) || spec.handlers.size > 0))
      scaffolds.set(handlersPathOf(spec.file), () => emitScaffold(spec));
  }
  return { diagnostics, specs: paths, files, scaffolds, packages };
}

/**
 * Case is ignored, since the output must survive a checkout on macOS or Windows. So is a final `.d`, since the module of
 * `a.d` would be the stubs of `a`.
 */
function duplicateStems(specPaths: readonly string[]): Diagnostic[] {
  const owners = new Map<string, string>();
  const duplicates: Diagnostic[] = [];
  for (const path of specPaths) {
    const stem = stemOf(path).normalize().toLowerCase().replace(/\.d$/, "");
    const owner = owners.get(stem);
    if (owner === undefined) {
      owners.set(stem, path);
      continue;
    }
    const message = `this spec and ${owner} have the same name, so they would generate the same files; rename one`;
    duplicates.push(diagnostic("duplicate-spec", wholeFile(path), message));
  }
  return duplicates;
}

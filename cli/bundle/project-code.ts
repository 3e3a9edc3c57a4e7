import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import type { Loader, OnLoadResult, OnResolveArgs, OnResolveResult, Plugin } from "esbuild";
import { findProjectDir } from "../../runtime/app/project-dir.js";
import { slashedPath } from "../../runtime/machine/host-path.js";
import { packageFile, requireFrom } from "../../runtime/machine/package-file.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { CommandError } from "../exit.js";
import { shownPath } from "../project-files.js";
import { isInstalled, packageNameOf } from "./contents.js";
import { dependenciesOf, findPackage, manifestOf } from "./npm-packages.js";
import { withFilesBeside } from "./own-location.js";
import { privateReason } from "./private-files.js";
import type { ProjectData } from "./project-data.js";

const CONSTRUCTORS = /\b(pythonTool|javascriptTool|oneShotExecutor|replExecutor|providerModel|mcpToolset)\b/g;

/**
 * How esbuild treats the project's code. That code is compiled into the bundle, while the packages that it imports are
 * copied whole, since a package may hold an addon or read its own files.
 */
export class ProjectCode {
  /** The library's constructors that the code names, of those that need an SDK or the sandbox. */
  readonly constructors = new Set<string>();
  /** Packages that import the library, and so are compiled in with it, like the project's code. */
  readonly #compiledIn = new Set<string>();

  /** `packages` receives those to copy, by name and real folder. */
  constructor(
    private readonly data: ProjectData,
    private readonly packages: Map<string, string>,
  ) {}

  plugin(): Plugin {
    return {
      name: "project-code",
      setup: (build) => {
        // The library is the one whose files the bundle holds, whichever the project has installed.
        build.onResolve({ filter: /^adk-gen(\/server|\/temporal)?$/ }, ({ path }) => ({
          path: packageFile(`dist/${path.split("/")[1] ?? "index"}.js`),
        }));
        build.onResolve({ filter: /^[@\w]/ }, (args) => this.#resolvePackage(args));
        build.onLoad({ filter: /^/, namespace: "required" }, ({ path }) => ({
          contents: `module.exports = require(${JSON.stringify(path)});`,
        }));
        build.onLoad({ filter: /^/, namespace: "file" }, ({ path }) => this.#load(path));
      },
    };
  }

  #resolvePackage({ path, importer, namespace, resolveDir, kind }: OnResolveArgs): OnResolveResult | undefined {
    if (namespace === "required") return { path, external: true };
    if (namespace !== "file" || !this.#isProjects(importer) || isBuiltin(path)) return undefined;
    const name = packageNameOf(path);
    const folder = findPackage(name, resolveDir);
    if (folder === undefined || !isInstalled(folder)) return undefined;
    const manifest = manifestOf(folder);
    if (dependenciesOf(manifest).includes("adk-gen") || (this.packages.get(name) ?? folder) !== folder) {
      this.#compiledIn.add(folder);
      return undefined;
    }
    this.packages.set(name, folder);
    // Under `serve`, the imports of a CommonJS project become `require`, and a path in a package needs no extension.
    if (kind === "import-statement" && !isModule(importer, resolveDir)) return { path, namespace: "required" };
    if (path === name || manifest.exports !== undefined) return { path, external: true };
    return { path: `${name}/${slashedPath(folder, requireFrom(importer).resolve(path))}`, external: true };
  }

  async #load(file: string): Promise<OnLoadResult | undefined> {
    if (!this.#isProjects(file)) return undefined;
    const reason = privateReason(file);
    if (reason) throw new CommandError(`${shownPath(this.data.dir, file)} cannot be bundled: ${reason}`);
    const loader = /\.[cm]?([jt]sx?)$/.exec(file)?.[1] as Loader | undefined;
    if (loader === undefined) return undefined;
    const source = readFileSync(file, "utf8");
    for (const [name] of source.matchAll(CONSTRUCTORS)) this.constructors.add(name);
    return { contents: await withFilesBeside(file, source, loader, this.data), loader };
  }

  #isProjects(file: string): boolean {
    if (contains(packageFile("dist"), file)) return false;
    return !isInstalled(file) || [...this.#compiledIn].some((folder) => contains(folder, file));
  }
}

function isModule(file: string, folder: string): boolean {
  const extension = /\.([cm])[jt]s$/.exec(file)?.[1];
  if (extension) return extension === "m";
  const project = findProjectDir(folder);
  return project !== undefined && manifestOf(project).type === "module";
}

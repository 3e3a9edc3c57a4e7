import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { AdkError } from "../core/error.js";
import { holdsCarriedFiles } from "../machine/carried-files.js";
import { foldersUpFrom } from "../machine/host-path.js";
import type { AppDeclaration } from "./declaration.js";

/** The nearest folder, from `start` upwards, that holds a `package.json`. */
export function findProjectDir(start: string): string | undefined {
  return foldersUpFrom(resolve(start)).find(hasManifest);
}

/** The name in a folder's `package.json`. A file that is absent or is not JSON gives none. */
export function packageNameAt(folder: string): string | undefined {
  try {
    const { name } = JSON.parse(new TextDecoder().decode(readFileSync(join(folder, "package.json"))));
    return typeof name === "string" ? name : undefined;
  } catch {
    return undefined;
  }
}

/**
 * The project of a generated module that runs from `file`, where a compiler or a bundler may have put it.
 * It throws when that is in another package, whose folders the spec never granted.
 */
export function projectOfModule(file: string, app: AppDeclaration): string {
  const above = foldersUpFrom(dirname(file));
  const nearest = nearestPackage(above, app);
  const upToNearest = nearest === undefined ? above : above.slice(0, above.indexOf(nearest) + 1);
  // The first candidate that gives a folder wins.
  const candidates: (() => string | undefined)[] = [
    () => (nearest && isOwnPackage(nearest, app) ? nearest : undefined),
    () => upToNearest.find(holdsCarriedFiles),
    () => (nearest && mayBeOwnPackage(nearest, app) ? nearest : undefined),
    () => (nearest ? undefined : dirname(file)),
  ];
  for (const candidate of candidates) {
    const folder = candidate();
    if (folder !== undefined) return folder;
  }
  const found = nearest && packageNameAt(nearest);
  const problem = `the paths of "${app.name}" start from the package "${app.packageName}", but its code runs in "${found}"`;
  throw new AdkError("config", `${problem} (${nearest}); pass the factory a projectDir`);
}

/** Whether a folder holds the app's generated source, as the project does and a shipped copy does not. */
export function holdsModule(folder: string, { name, folders }: AppDeclaration): boolean {
  return existsSync(join(folder, folders.generated, `${name}.ts`));
}

/** A tool's output folder counts only when no other package lies above it. */
function nearestPackage(above: readonly string[], { folders }: AppDeclaration): string | undefined {
  const packages = above.filter(hasManifest);
  return (
    packages.find((folder) => existsSync(join(folder, folders.generated)) || !isOutputFolder(folder)) ?? packages[0]
  );
}

function isOwnPackage(folder: string, app: AppDeclaration): boolean {
  return holdsModule(folder, app) || (app.packageName !== undefined && packageNameAt(folder) === app.packageName);
}

/** Two packages can be told apart only when both have names. */
function mayBeOwnPackage(folder: string, { packageName }: AppDeclaration): boolean {
  return packageName === undefined || packageNameAt(folder) === undefined;
}

function hasManifest(folder: string): boolean {
  return existsSync(join(folder, "package.json"));
}

/** Next.js, like some other tools, marks its output as CommonJS with a `package.json` that says nothing else. */
function isOutputFolder(folder: string): boolean {
  return readFileSync(join(folder, "package.json"), "utf8").replace(/\s/g, "") === '{"type":"commonjs"}';
}

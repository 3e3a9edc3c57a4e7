import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { AdkError } from "../core/error.js";
import { foldersUpFrom } from "../machine/host-path.js";
import { CARRIED_FOLDER } from "../machine/package-file.js";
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
export function projectOfModule(file: string, { name, folders, packageName }: AppDeclaration): string {
  const above = foldersUpFrom(dirname(file));
  const projects = above.filter(hasManifest);
  const isProject = (folder: string): boolean => existsSync(join(folder, folders.generated)) || !isOutputFolder(folder);
  const nearest = projects.find(isProject) ?? projects[0];
  if (nearest === undefined) return above.find(holdsCarriedFiles) ?? dirname(file);
  if (existsSync(join(nearest, folders.generated, `${name}.ts`))) return nearest;
  const found = packageNameAt(nearest);
  if (found !== undefined && found === packageName) return nearest;
  const shipped = above.slice(0, above.indexOf(nearest) + 1).find(holdsCarriedFiles);
  if (shipped !== undefined || found === undefined || packageName === undefined) return shipped ?? nearest;
  const problem = `the paths of "${name}" start from the package "${packageName}", but its code runs in "${found}"`;
  throw new AdkError("config", `${problem} (${nearest}); pass the factory a projectDir`);
}

function hasManifest(folder: string): boolean {
  return existsSync(join(folder, "package.json"));
}

function holdsCarriedFiles(folder: string): boolean {
  return existsSync(join(folder, CARRIED_FOLDER));
}

/** Next.js, like some other tools, marks its output as CommonJS with a `package.json` that says nothing else. */
function isOutputFolder(folder: string): boolean {
  return readFileSync(join(folder, "package.json"), "utf8").replace(/\s/g, "") === '{"type":"commonjs"}';
}

// Finds the files that ship in this package, from its own code and from a bundle that holds that code.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AdkError } from "../core/error.js";
import { callerModules, filePath } from "./caller-modules.js";
import { foldersUpFrom, realPath } from "./host-path.js";
import { OWN_BUILD, STAMP_FILE } from "./own-build.js";
import { tracedPaths } from "./traced-paths.js";

/** The folder in which `adk-gen bundle` puts the package's files. */
export const CARRIED_FOLDER = "adk-gen-files";
export const CARRY_ADVICE = 'in the project, run "npx adk-gen bundle --beside OUTPUT" on what the bundler wrote';

/** A development server may evaluate this module from a string, and the file that does so then stands for it. */
const runningModule = (function here(): string {
  return callerModules(here, 4).find(filePath) ?? process.execPath;
})();
/** The file that holds this code: one of the package's own, or a bundle. */
export const runningFile = filePath(runningModule) ?? runningModule;

// In an ES module that esbuild has made, CommonJS dependencies reach Node's own modules through a global `require`,
// and fail with "Dynamic require" when there is none. The package's own code lies beside its sandbox, and needs none.
if (OWN_BUILD && runningModule.startsWith("file:") && !isOwnRoot(join(runningFile, "../../.."))) {
  globalThis.require ??= requireFrom(runningFile);
}

let root: string | undefined;

/** The real path of a file that ships in this package. `user` is what needs it, for the error when it is absent. */
export function packageFile(path: string, user = "adk-gen"): string {
  const found = findPackageRoot();
  if (found === undefined) throw missingFiles(user);
  return join(found, path);
}

/** Throws unless the file is there, so that a bundle that lacks it fails as it starts. */
export function checkPackageFile(path: string, user: string): void {
  if (!existsSync(packageFile(path, user))) throw missingFiles(user);
}

/** The nearest copy of the package's files that belongs to the build of the running code. */
function findPackageRoot(): string | undefined {
  if (root !== undefined) return root;
  const found = foldersUpFrom(dirname(runningFile))
    .flatMap((folder) => [folder, join(folder, CARRIED_FOLDER), join(folder, "node_modules", "adk-gen")])
    .find(isOwnRoot);
  root = found && realPath(found);
  return root;
}

export function missingFiles(user: string): AdkError {
  const problem = `${user} needs files that a bundler cannot carry, and those of this build of adk-gen are not here`;
  return new AdkError("config", `${problem}; ${CARRY_ADVICE}`, {
    cause: { tracedPaths: tracedPaths() },
  });
}

export function ownVersion(): string {
  return OWN_BUILD?.version ?? JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;
}

/** Loads a CommonJS module from the disk as `file` would. No bundler sees through this, so none takes the module. */
export function requireFrom(file: string): NodeJS.Require {
  return process.getBuiltinModule("node:module").createRequire(file);
}

function isOwnRoot(folder: string): boolean {
  if (!OWN_BUILD) return existsSync(join(folder, "runtime", "machine", "package-file.ts"));
  const stamp = join(folder, STAMP_FILE);
  return existsSync(stamp) && readFileSync(stamp, "utf8") === OWN_BUILD.stamp;
}

import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { foldersUpFrom, readFolder, realPath } from "../../runtime/machine/host-path.js";
import { SQLITE_DRIVER } from "../../runtime/stores/sql/sqlite/driver.js";
import { type Manifest, readManifest } from "../own-package.js";
import type { Contents } from "./contents.js";
import { hasSecretName } from "./private-files.js";

/** The SQLite driver's addons for this machine, and for the Dockerfile's image on either processor. */
const DRIVER_FILES = new RegExp(
  `^(package\\.json|LICENSE|dist/index\\.[cm]js|build/Release/[^/]*\\.node|prebuilds/(${process.platform}-${process.arch}/.*|linux-(x64|arm64)/.*glibc\\.node))$`,
);

const TEMPORAL_TARGET = `${{ x64: "x86_64", arm64: "aarch64" }[process.arch as string]}-[a-z]+-${process.platform.replace("win32", "windows")}`;

/** The packages that come with addons for every platform, and the files of theirs that a bundle needs. */
const PORTABLE = new Map([
  [SQLITE_DRIVER, DRIVER_FILES],
  [
    "@temporalio/core-bridge",
    new RegExp(`^([^/]+\\.js(on)?$|LICENSE|lib/.*\\.js$|releases/(${TEMPORAL_TARGET}|[^/]+-linux-gnu/))`),
  ],
]);

/** Source maps and declarations, which are often most of a package. TypeScript itself reads its `lib.*` files. */
const FOR_EDITORS = /\.[cm]?[jt]s\.map$|(?<!\/lib\.[^/]*|\/lib)\.d\.[cm]?ts$/;

/** The real folder of the package that a file in `from` gets by this name. */
export function findPackage(name: string, from: string): string | undefined {
  const found = foldersUpFrom(from)
    .map((folder) => join(folder, "node_modules", name))
    .find((folder) => existsSync(join(folder, "package.json")));
  return found && realPath(found);
}

export function manifestOf(folder: string): Manifest {
  return readManifest(join(folder, "package.json"));
}

export function dependenciesOf({ dependencies, optionalDependencies, peerDependencies }: Manifest): string[] {
  return Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
}

/**
 * A `node_modules` folder with these packages, given by name and real folder, and all that they depend on.
 * `native` names those that were built for this machine.
 */
export function packageContents(packages: ReadonlyMap<string, string>): { contents: Contents; native: string[] } {
  const contents: Contents = new Map();
  const native = new Set<string>();
  for (const [place, folder] of layOut(packages)) {
    const { name = place, os, cpu } = manifestOf(folder);
    const needed = PORTABLE.get(name);
    const files = filesOf(folder).filter((file) => (needed ? needed.test(file) : !FOR_EDITORS.test(file)));
    for (const file of files) contents.set(`${place}/${file}`, { kind: "copy", from: join(folder, file) });
    if (!needed && (os || cpu || files.some((file) => file.endsWith(".node")))) native.add(name);
  }
  return { contents, native: [...native] };
}

/** Gives each package a place: at the top, or beneath its dependant where another version would be found first. */
function layOut(packages: ReadonlyMap<string, string>): Map<string, string> {
  const places = new Map([...packages].map(([name, folder]) => [`node_modules/${name}`, folder]));
  // The loop also visits the places that it adds.
  for (const [place, folder] of places) {
    for (const name of dependenciesOf(manifestOf(folder))) {
      const wanted = findPackage(name, folder);
      if (wanted === undefined || isForBuilding(name, place)) continue;
      const searched = foldersUpFrom(place).map((above) => posix.join(above, "node_modules", name));
      const found = searched.map((candidate) => places.get(candidate)).find(Boolean);
      if (found !== wanted) places.set(`${found ? `${place}/` : ""}node_modules/${name}`, wanted);
    }
  }
  return places;
}

/** Temporal's worker needs SWC only to compile workflows, and a bundle's workflow is compiled already. */
function isForBuilding(name: string, dependant: string): boolean {
  if (dependant.endsWith("/@temporalio/worker") && ["@swc/core", "swc-loader"].includes(name)) return true;
  return name.startsWith("@types/") || name === "node-addon-api";
}

/** The files below a package's folder, without the packages that are installed in it. */
export function filesOf(folder: string, prefix = ""): string[] {
  return readFolder(join(folder, prefix)).flatMap(([name, kind]) => {
    const path = prefix + name;
    if (path === "node_modules" || hasSecretName(name)) return [];
    if (kind.isDirectory()) return filesOf(folder, `${path}/`);
    return statSync(join(folder, path), { throwIfNoEntry: false })?.isFile() ? [path] : [];
  });
}

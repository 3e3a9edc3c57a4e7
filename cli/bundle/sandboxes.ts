import { isAbsolute, resolve } from "node:path";
import { languageOf } from "../../generator/ir-queries.js";
import { fetchWheel } from "../../packaging/install/wheel-cache.js";
import { isWheel } from "../../packaging/locked-wheel.js";
import type { AppDeclaration, SandboxDeclaration } from "../../runtime/app/declaration.js";
import { carriedCopy } from "../../runtime/app/sandbox-grants.js";
import type { Language } from "../../runtime/core/tool.js";
import { wheelCopy } from "../../runtime/machine/carried-files.js";
import { resolveLinks } from "../../runtime/machine/host-path.js";
import { CARRIED_FOLDER } from "../../runtime/machine/package-file.js";
import type { Mount } from "../../runtime/sandbox/grants/grants.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { CommandError } from "../exit.js";
import type { Contents } from "./contents.js";
import type { ProjectData } from "./project-data.js";

/** An executor's engine is an option, which may be known only when it runs. */
const CONSTRUCTED: Readonly<Record<string, readonly Language[]>> = {
  pythonTool: ["python"],
  javascriptTool: ["javascript"],
  oneShotExecutor: ["python", "javascript"],
  replExecutor: ["python", "javascript"],
};

/** The languages of the apps' sandboxes, and of those that code which names these constructors can make. */
export function sandboxLanguages(apps: readonly AppDeclaration[], constructors: Iterable<string>): Language[] {
  const declared = sandboxesOf(apps).map(languageOf);
  return [...declared, ...[...constructors].flatMap((name) => CONSTRUCTED[name] ?? [])];
}

/** The real paths of the folders that these apps' sandboxes write to. */
export function writtenFolders(apps: readonly AppDeclaration[], projectDir: string): string[] {
  return sandboxesOf(apps)
    .flatMap(({ mounts = {} }) => Object.values(mounts))
    .filter(({ access }) => access === "read-write")
    .map(({ from }) => resolveLinks(resolve(projectDir, from)));
}

/** An app's mounts that lie in the project, each with its name for an error. The absolute ones get a note in `data`. */
export function projectMounts({ sandboxes = {} }: AppDeclaration, data: ProjectData): (Mount & { user: string })[] {
  const found = [];
  for (const [name, { mounts = {} }] of Object.entries(sandboxes)) {
    for (const [path, mount] of Object.entries(mounts)) {
      const user = `the mount ${path} of "${name}"`;
      const folder = resolve(data.dir, mount.from);
      if (isAbsolute(mount.from)) {
        data.notes.add(`${user} is not in the bundle: the server needs ${mount.from}`);
      } else if (!contains(data.dir, folder) || !contains(data.dir, resolveLinks(folder))) {
        // From the bundle's folder, the same steps would lead to some other folder.
        throw new CommandError(`${user} lies outside the project; move it in, or give its absolute path on the server`);
      } else {
        found.push({ ...mount, user });
      }
    }
  }
  return found;
}

/** The wheels of the apps' Pyodide sandboxes, by paths from the carried folder. One that the cache lacks is downloaded. */
export async function wheelContents(apps: readonly AppDeclaration[], projectDir: string): Promise<Contents> {
  const contents: Contents = new Map();
  for (const wheel of sandboxesOf(apps).flatMap(({ packages = [] }) => packages.filter(isWheel))) {
    const from = await fetchWheel({ ...wheel, path: wheel.path && resolve(projectDir, wheel.path) });
    contents.set(wheelCopy(wheel.sha256), { kind: "copy", from });
  }
  return contents;
}

/** A sandbox as a server's bundle declares it, so that it does not start without its wheels. */
export function withCarriedWheels(sandbox: SandboxDeclaration): SandboxDeclaration {
  const packages = sandbox.packages?.map((locked) => {
    const copy = carriedCopy(locked);
    return copy === undefined ? locked : { ...locked, path: `${CARRIED_FOLDER}/${copy}` };
  });
  return packages ? { ...sandbox, packages } : sandbox;
}

export function sandboxesOf(apps: readonly AppDeclaration[]): SandboxDeclaration[] {
  return apps.flatMap(({ sandboxes = {} }) => Object.values(sandboxes));
}

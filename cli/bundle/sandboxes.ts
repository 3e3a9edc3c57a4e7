import { isAbsolute, resolve } from "node:path";
import { fetchWheel } from "../../packaging/install/wheel-cache.js";
import type { LockedWheel } from "../../packaging/locked-wheel.js";
import type { AppDeclaration, SandboxDeclaration } from "../../runtime/app/declaration.js";
import { resolveLinks } from "../../runtime/machine/host-path.js";
import { CARRIED_FOLDER } from "../../runtime/machine/package-file.js";
import { contains } from "../../runtime/sandbox/mount-danger.js";
import { CommandError } from "../exit.js";
import type { Contents } from "./contents.js";
import type { ProjectData } from "./project-data.js";

/** The real paths of the folders that these apps' sandboxes write to. */
export function writtenFolders(apps: readonly AppDeclaration[], projectDir: string): string[] {
  return apps
    .flatMap(({ sandboxes = {} }) => Object.values(sandboxes))
    .flatMap(({ mounts = {} }) => Object.values(mounts))
    .filter(({ access }) => access === "read-write")
    .map(({ from }) => resolveLinks(resolve(projectDir, from)));
}

/** Adds a sandbox's mounts to `data` and its wheels to `wheels`, and gives the sandbox as the bundle declares it. */
export async function bundleSandbox(
  name: string,
  sandbox: SandboxDeclaration,
  data: ProjectData,
  wheels: Contents,
): Promise<SandboxDeclaration> {
  for (const [path, { from, access }] of Object.entries(sandbox.mounts ?? {})) {
    const user = `the mount ${path} of "${name}"`;
    const folder = resolve(data.dir, from);
    if (isAbsolute(from)) {
      data.notes.add(`${user} is not in the bundle: the server needs ${from}`);
    } else if (!contains(data.dir, folder) || !contains(data.dir, resolveLinks(folder))) {
      // From the bundle's folder, the same steps would lead to some other folder.
      throw new CommandError(`${user} lies outside the project; move it in, or give its absolute path on the server`);
    } else if (access === "read-write" || data.isWritten(folder)) {
      data.addFolder(folder);
    } else {
      data.add(folder, user);
    }
  }
  if (!sandbox.packages) return sandbox;
  const packages: LockedWheel[] = [];
  for (const wheel of sandbox.packages) {
    const path = `${CARRIED_FOLDER}/wheels/${wheel.sha256}.whl`;
    const from = await fetchWheel({ ...wheel, path: wheel.path && resolve(data.dir, wheel.path) });
    wheels.set(path, { kind: "copy", from });
    packages.push({ ...wheel, path });
  }
  return { ...sandbox, packages };
}

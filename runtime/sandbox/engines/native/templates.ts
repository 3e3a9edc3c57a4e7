// The templates of this process. Sandboxes with the same packages share one, if it has all of their folders.

import { isRelease, type LockedRelease } from "../../../../packaging/locked-wheel.js";
import { realPath } from "../../../machine/host-path.js";
import { packageFile } from "../../../machine/package-file.js";
import { stagingArea } from "../../artifacts/staging-area.js";
import type { CheckedGrants } from "../../grants/checked-grants.js";
import { isWithin, TMP } from "../../grants/mount-paths.js";
import { type Enclosure, programPaths, type Root } from "./bubblewrap.js";
import { findBubblewrap, findInstallation, type Installation, refusal } from "./installation.js";
import { Template } from "./template.js";

export type Software = Omit<Enclosure, "roots">;

const templates = new Set<Template>();
/** The settings and packages for which each installation was found. */
const keys = new WeakMap<Installation, string>();

/** Finds the programs and installs the packages, unless a running template has done both under the same settings. */
export async function softwareFor(grants: CheckedGrants, signal: AbortSignal): Promise<Software> {
  const bubblewrap = findBubblewrap();
  const { PATH, ADK_GEN_PYTHON, ADK_GEN_CACHE_DIR } = process.env;
  const key = JSON.stringify([PATH, ADK_GEN_PYTHON, ADK_GEN_CACHE_DIR, grants.packages]);
  const known = [...templates].find(({ enclosure }) => keys.get(enclosure.python) === key)?.enclosure;
  const python = known?.python ?? (await findInstallation());
  checkLayout(python, grants);
  if (known) return known;
  const releases = grants.packages.filter(isRelease);
  const site = releases.length > 0 ? await install(releases, python, signal) : undefined;
  keys.set(python, key);
  return { bubblewrap, python, site, guest: realPath(packageFile("dist/sandbox/native", "the native engine")) };
}

/** `user` holds the template open until `leaveTemplates`. */
export function templateFor(software: Software, grants: CheckedGrants, user: object): Template {
  const roots: Root[] = [
    ...grants.mounts.map(({ root, access }) => ({ path: root, writable: access === "read-write" })),
    ...(grants.artifacts ? [{ path: stagingArea(), writable: grants.artifacts === "read-write" }] : []),
  ];
  const fits = (template: Template): boolean =>
    template.isOpen &&
    template.enclosure.python.executable === software.python.executable &&
    template.enclosure.site === software.site &&
    roots.every((root) => template.pathOf(root) !== undefined);
  let template = [...templates].find(fits);
  if (!template) {
    const started = new Template({ ...software, roots });
    void started.exited.then(() => templates.delete(started));
    templates.add(started);
    template = started;
  }
  template.users.add(user);
  return template;
}

export async function leaveTemplates(user: object): Promise<void> {
  const unused = [...templates].filter(({ users }) => users.delete(user) && users.size === 0);
  await Promise.all(unused.map((template) => template.close()));
}

async function install(releases: LockedRelease[], { executable }: Installation, signal: AbortSignal): Promise<string> {
  const { installReleases } = await import("../../../../packaging/uv/install.js");
  return installReleases(releases, executable, signal);
}

/** The build cannot know where a machine keeps its Python. */
function checkLayout(python: Installation, { mounts }: CheckedGrants): void {
  const programs = programPaths(python);
  const overlaps = (path: string): boolean => programs.some((own) => isWithin(path, own) || isWithin(own, path));
  if (overlaps(TMP)) throw refusal(`cannot use a Python that lies in ${TMP}; set ADK_GEN_PYTHON to another`);
  for (const { path, root, access } of mounts) {
    if (overlaps(path)) throw refusal(`needs ${path} for this machine's Python; give the mount another path`);
    if (access === "read-write" && overlaps(root))
      throw refusal(
        `would let the code rewrite this machine's programs through ${path}; mount a folder apart from them`,
      );
  }
}

import { resolve } from "node:path";
import { declarationOf } from "../../generator/emit/declaration.js";
import type { Spec } from "../../generator/ir.js";
import type { Project } from "../../generator/project.js";
import { MOUNT_COPIES, MOUNT_LIST, type MountList } from "../../runtime/machine/carried-files.js";
import { type Contents, within } from "./contents.js";
import { nativeWheels } from "./native-wheels.js";
import { packageContents } from "./npm-packages.js";
import { ownFiles, ownPackages } from "./own-files.js";
import { ProjectData } from "./project-data.js";
import { projectMounts, sandboxesOf, wheelContents, writtenFolders } from "./sandboxes.js";

/** All that another bundler cannot carry for these specs, by paths from the carried folder, and the user's notes. */
export async function besideContents(
  specs: readonly Spec[],
  { dir, packageName }: Project,
  target: string,
): Promise<{ contents: Contents; notes: string[] }> {
  const apps = specs.map(declarationOf);
  const data = new ProjectData(dir, target, writtenFolders(apps, dir));
  const copied: string[] = [];
  const written: string[] = [];
  for (const { from, access, user } of apps.flatMap((app) => projectMounts(app, data))) {
    if (access === "read-write") continue;
    const folder = resolve(dir, from);
    if (data.isWritten(folder)) {
      written.push(from);
    } else if (data.holdsWritten(folder)) {
      data.notes.add(`${user} is not carried, as sessions write inside it: give the factory's mounts option a folder`);
    } else {
      data.add(folder, user);
      copied.push(from);
    }
  }
  const native = await nativeWheels(sandboxesOf(apps), dir);
  if (native) data.notes.add(native.note);
  const list: MountList = { packageName, copied, written };
  const contents: Contents = new Map([
    // The other bundler's code may make any sandbox.
    ...ownFiles(["python", "javascript"]),
    ...packageContents(ownPackages()).contents,
    ...(await wheelContents(apps, dir)),
    ...(native?.contents ?? []),
    ...within(MOUNT_COPIES, data.contents),
    // The list is written last, so that an interrupted copy is never taken for a whole one.
    [MOUNT_LIST, { kind: "text", text: `${JSON.stringify(list, null, 2)}\n` }],
  ]);
  return { contents, notes: [...data.notes] };
}

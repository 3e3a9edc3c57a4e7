import { existsSync, mkdirSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { AdkError } from "../core/error.js";
import { carriedFile, carriedMounts, MOUNT_COPIES } from "../machine/carried-files.js";
import { CARRY_ADVICE } from "../machine/package-file.js";
import type { Mount } from "../sandbox/grants/grants.js";
import type { AppDeclaration } from "./declaration.js";
import { holdsModule } from "./project-dir.js";

/** Where an app's paths start from, and whether the program chose that folder itself. */
export interface ProjectPlace {
  readonly dir: string;
  readonly isChosen: boolean;
}

/**
 * The host folder of a spec's mount. Away from its project, a read-only one is the copy that was carried with the code.
 * `user` names the mount, for an error.
 */
export function mountFolder({ from, access }: Mount, user: string, app: AppDeclaration, project: ProjectPlace): string {
  const inProject = resolve(project.dir, from);
  if (access === "read-write" || isAbsolute(from)) return inProject;
  const isTraced = isNextStandalone(project.dir);
  if (!isTraced && (project.isChosen || holdsModule(project.dir, app))) return inProject;

  const carried = carriedMounts(app.packageName);
  const copy = carried?.copied.includes(from) && carriedFile(join(MOUNT_COPIES, from));
  if (copy) return copy;
  if (carried?.written.includes(from)) {
    mkdirSync(inProject, { recursive: true });
  } else if (isTraced) {
    const problem = `${user} needs the whole of "${from}", and Next.js copies only the files that it traces`;
    throw new AdkError("config", `${problem}; ${CARRY_ADVICE}, or give the factory's mounts option a folder for it`);
  }
  return inProject;
}

/**
 * Whether a folder is the standalone output of Next.js, whose `server.js` sets this variable. Nothing in that output
 * tells a whole folder from one that holds only the files that some route reads.
 */
function isNextStandalone(folder: string): boolean {
  return process.env.__NEXT_PRIVATE_STANDALONE_CONFIG !== undefined && existsSync(join(folder, "server.js"));
}

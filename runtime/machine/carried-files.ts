// Finds the specs' wheels and mounts that `adk-gen bundle` has put beside the running code.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { foldersUpFrom } from "./host-path.js";
import { CARRIED_FOLDER, runningFile } from "./package-file.js";

/** These paths start from the carried folder. */
export const MOUNT_LIST = "mounts.json";
export const MOUNT_COPIES = "mounts";

export function wheelCopy(sha256: string): string {
  return `wheels/${sha256}.whl`;
}

/** What `MOUNT_LIST` holds. It names read-only mounts by their folders, as the declarations do. */
export interface MountList {
  /** The package whose specs have these mounts. */
  readonly packageName?: string | undefined;
  /** These are whole in `MOUNT_COPIES`. */
  readonly copied: readonly string[];
  /** These show what sessions write, so no copy can stand for them. */
  readonly written: readonly string[];
}

export function holdsCarriedFiles(folder: string): boolean {
  return existsSync(join(folder, CARRIED_FOLDER));
}

let nearest: { readonly holder: string | undefined } | undefined;

/** The host path of something in the nearest carried folder, if it is there. */
export function carriedFile(path: string): string | undefined {
  nearest ??= { holder: foldersUpFrom(dirname(runningFile)).find(holdsCarriedFiles) };
  const file = nearest.holder && join(nearest.holder, CARRIED_FOLDER, path);
  return file && existsSync(file) ? file : undefined;
}

/** The mounts that were carried for a package. Another package's folders of the same names do not count. */
export function carriedMounts(packageName: string | undefined): MountList | undefined {
  const file = carriedFile(MOUNT_LIST);
  const list: MountList | undefined = file && JSON.parse(readFileSync(file, "utf8"));
  return list?.packageName === packageName ? list : undefined;
}

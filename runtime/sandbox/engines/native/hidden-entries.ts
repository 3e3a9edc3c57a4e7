// A mount shows all that its folder holds, so what the code must not reach is found here, and covered in the cell.

import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { setImmediate } from "node:timers/promises";
import { readFolder, realPath } from "../../../machine/host-path.js";
import type { HostFolder } from "../../files/host-volume.js";
import { isSessionFolder, sessionFolderHomes } from "../../files/session-name.js";
import { isWithin } from "../../grants/mount-paths.js";
import { refusal } from "./installation.js";

const ENTRIES_IN_A_STEP = 2000;
/** A search that took longer than `QUICK_MS` is trusted for this many times as long as it took. */
const TRUST_FACTOR = 50;
const QUICK_MS = 10;

/** By the paths that the code sees. */
export interface HiddenEntries {
  /** Sessions' folders, pipes and sockets. */
  readonly covered: string[];
  /** Read-only folders in which a session's folder may appear at any time. */
  readonly screened: string[];
}

const slowSearches = new Map<string, { readonly found: readonly string[]; readonly untilMs: number }>();

export async function hiddenEntries(folders: ReadonlyMap<string, HostFolder>): Promise<HiddenEntries> {
  const hidden: HiddenEntries = { covered: [], screened: [] };
  for (const [path, { root, quota, madeOnUse }] of folders) {
    if (madeOnUse) {
      // The folder is the session's own, and only its mark is not.
      if (madeOnUse !== root) hidden.covered.push(join(path, relative(root, madeOnUse)));
      continue;
    }
    const homes = [realPath(tmpdir()), ...sessionFolderHomes].filter((home) => isWithin(root, home));
    if (quota && homes.length > 0) {
      const holds = "holds sessions' own folders or the system's temporary one";
      throw refusal(`cannot grant ${path} for writing, because it ${holds}; mount a folder apart from those`);
    }
    hidden.screened.push(...[...new Set(homes)].sort().map((home) => join(path, relative(root, home))));
    hidden.covered.push(...(await search(root)).map((entry) => join(path, entry)));
  }
  return hidden;
}

async function search(root: string): Promise<readonly string[]> {
  const startMs = performance.now();
  const earlier = slowSearches.get(root);
  if (earlier && startMs < earlier.untilMs) return earlier.found;
  const found: string[] = [];
  const folders = [""];
  let count = 0;
  for (let folder = folders.pop(); folder !== undefined; folder = folders.pop()) {
    for (const [name, kind] of entriesOf(join(root, folder))) {
      if (++count % ENTRIES_IN_A_STEP === 0) await setImmediate();
      const isHidden = kind.isDirectory() ? isSessionFolder(name) : !kind.isFile() && !kind.isSymbolicLink();
      if (isHidden) found.push(folder + name);
      else if (kind.isDirectory()) folders.push(`${folder}${name}/`);
    }
  }
  const endMs = performance.now();
  const isSlow = count > ENTRIES_IN_A_STEP && endMs - startMs > QUICK_MS;
  if (isSlow) slowSearches.set(root, { found, untilMs: endMs + TRUST_FACTOR * (endMs - startMs) });
  else slowSearches.delete(root);
  return found;
}

/** A folder may vanish, or be closed to the host's user and so to the code. */
function entriesOf(folder: string): ReturnType<typeof readFolder> {
  try {
    return readFolder(folder);
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    if (["ENOENT", "ENOTDIR", "EACCES", "ENAMETOOLONG"].includes(code)) return [];
    throw refusal(`cannot look through a mount (${code})`);
  }
}

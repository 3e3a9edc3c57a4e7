// Where this process keeps its copies of artifacts: one private temporary folder, which no mount shows.

import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { realPath } from "../../machine/host-path.js";
import { removeFolder } from "../files/remove-folder.js";
import { SESSION_FOLDER_PREFIX } from "../files/session-name.js";

const PREFIX = `${SESSION_FOLDER_PREFIX}artifacts-`;

let area: string | undefined;

/** The real path of the folder that holds every staged folder. It is made on first use, and removed at exit. */
export function stagingArea(): string {
  if (area !== undefined) {
    // The system may have cleaned its temporary files meanwhile.
    mkdirSync(area, { recursive: true, mode: 0o700 });
    return area;
  }
  const made = mkdtempSync(join(realPath(tmpdir()), `${PREFIX}${process.pid}-`));
  process.once("exit", () => {
    try {
      rmSync(made, { recursive: true, force: true });
    } catch {
      // The next process removes it.
    }
  });
  removeAbandoned().catch(() => {});
  area = made;
  return made;
}

/** A process that was killed has left its users' files behind. */
async function removeAbandoned(): Promise<void> {
  for (const name of readdirSync(tmpdir()).filter((entry) => entry.startsWith(PREFIX))) {
    const folder = join(tmpdir(), name);
    const isOwn = lstatSync(folder).uid === (process.getuid?.() ?? 0);
    if (isOwn && !isRunning(Number.parseInt(name.slice(PREFIX.length), 10))) await removeFolder(folder);
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

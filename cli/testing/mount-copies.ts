import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { mapValues } from "../../generator/records.js";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import { hostPath, readFolder, realPath, resolveLinks } from "../../runtime/machine/host-path.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";

/** Temporary copies of an app's read-write folders. Every mount that lies in such a folder sees the same copy. */
export class MountCopies {
  readonly #app: AppDeclaration;
  readonly #projectDir: string;
  #scratch: string | undefined;

  constructor(app: AppDeclaration, projectDir: string) {
    this.#app = app;
    this.#projectDir = projectDir;
  }

  /** Makes the copies, and returns the declaration that mounts them. */
  make(): AppDeclaration {
    const { sandboxes = {} } = this.#app;
    const hostFolder = (from: string): string => resolveLinks(resolve(this.#projectDir, from));
    const mounts = Object.values(sandboxes).flatMap((sandbox) => Object.values(sandbox.mounts ?? {}));
    const writable = [
      ...new Set(mounts.flatMap(({ access, from }) => (access === "read-write" ? hostFolder(from) : []))),
    ];
    const roots = writable.filter((folder) => !writable.some((other) => other !== folder && contains(other, folder)));
    if (roots.length === 0) return this.#app;

    const scratch = realPath(mkdtempSync(join(tmpdir(), "adk-gen-test-")));
    this.#scratch = scratch;
    const moved = (path: string): string | undefined => {
      const root = roots.find((folder) => contains(folder, path));
      return root && join(scratch, String(roots.indexOf(root)), relative(root, path));
    };
    for (const [index, root] of roots.entries()) {
      if (existsSync(root)) copyFolder(root, join(scratch, String(index)), moved);
    }
    return {
      ...this.#app,
      sandboxes: mapValues(Object.entries(sandboxes), (sandbox) => ({
        ...sandbox,
        mounts: mapValues(Object.entries(sandbox.mounts ?? {}), (mount) => ({
          ...mount,
          from: moved(hostFolder(mount.from)) ?? mount.from,
        })),
      })),
    };
  }

  remove(): void {
    if (this.#scratch) rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** A link is made to lead to the copy of its target. One that leads elsewhere is left out, as code never sees it. */
function copyFolder(folder: string, copy: string, moved: (path: string) => string | undefined): void {
  mkdirSync(hostPath(copy));
  for (const [name, kind] of readFolder(folder)) {
    const [from, to] = [join(folder, name), join(copy, name)];
    if (kind.isDirectory()) {
      copyFolder(from, to, moved);
    } else if (kind.isFile()) {
      copyFileSync(hostPath(from), hostPath(to), constants.COPYFILE_FICLONE);
      const { atime, mtime } = statSync(hostPath(from));
      utimesSync(hostPath(to), atime, mtime);
    } else if (kind.isSymbolicLink()) {
      const leadsTo = targetOf(from);
      const target = leadsTo && moved(leadsTo);
      if (!target) continue;
      const text = isAbsolute(readlinkSync(hostPath(from))) ? target : relative(dirname(to), target) || ".";
      const isFolder = statSync(hostPath(from), { throwIfNoEntry: false })?.isDirectory();
      // Windows must be told that a link leads to a folder, and lets any user make a junction.
      symlinkSync(hostPath(text), hostPath(to), isFolder ? "junction" : "file");
    }
  }
}

/** Gives `undefined` for a link that leads nowhere, such as one in a circle. */
function targetOf(link: string): string | undefined {
  try {
    return resolveLinks(link);
  } catch {
    return undefined;
  }
}

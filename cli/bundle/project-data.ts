import { existsSync, lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { hostPath, readFolder, realPath, resolveLinks, slashedPath } from "../../runtime/machine/host-path.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { CommandError } from "../exit.js";
import { shownPath } from "../project-files.js";
import type { Contents } from "./contents.js";
import { privateReason } from "./private-files.js";

/** The project's own files that a bundle holds, each at the path that it has in the project. */
export class ProjectData {
  readonly contents: Contents = new Map();
  /** What the user should know of the files that are not in the bundle. */
  readonly notes = new Set<string>();

  /** All three are real paths. `written` are the folders of the read-write mounts. */
  constructor(
    readonly dir: string,
    private readonly target: string,
    private readonly written: readonly string[],
  ) {}

  /** Adds a file or a whole folder. `user` is what needs it, for an error. */
  add(path: string, user: string): void {
    const refuse = (problem: string): CommandError =>
      new CommandError(`${user} needs ${shownPath(this.dir, path)}, ${problem}`);
    if (!existsSync(path)) throw refuse("which does not exist");
    const real = realPath(path);
    if (!contains(this.dir, path) || !contains(this.dir, real)) {
      throw refuse("which lies outside the project; move it in, or give the absolute path that it has on the server");
    }
    if (contains(real, this.target)) throw refuse("so the bundle cannot lie in it; choose another folder for it");
    const reason = this.#reasonAgainst(real);
    if (reason) throw refuse(`which cannot be bundled: ${reason}`);
    this.#walk(real, slashedPath(this.dir, path), real);
  }

  /** Adds a folder without what it holds. */
  addFolder(path: string): void {
    const to = slashedPath(this.dir, path);
    if (to !== "") this.contents.set(to, { kind: "folder" });
  }

  isWritten(path: string): boolean {
    return this.written.some((folder) => contains(folder, path));
  }

  holdsWritten(path: string): boolean {
    return this.written.some((folder) => contains(resolveLinks(path), folder));
  }

  #walk(from: string, to: string, root: string): void {
    const stats = lstatSync(hostPath(from));
    const reason = stats.isSymbolicLink() ? linkProblem(from, root) : this.#reasonAgainst(from);
    if (reason) {
      this.notes.add(`left out ${shownPath(this.dir, from)}: ${reason}`);
    } else if (stats.isSymbolicLink()) {
      this.contents.set(to, { kind: "link", to: slashedPath(dirname(from), realPath(from)) || "." });
    } else if (stats.isFile()) {
      this.contents.set(to, { kind: "copy", from });
    } else if (stats.isDirectory()) {
      this.contents.set(to, { kind: "folder" });
      for (const [name] of readFolder(from)) this.#walk(join(from, name), `${to}/${name}`, root);
    }
  }

  #reasonAgainst(path: string): string | undefined {
    return this.isWritten(path) ? "sessions write to it" : privateReason(path);
  }
}

function linkProblem(link: string, root: string): string | undefined {
  return existsSync(hostPath(link)) && contains(root, realPath(link)) ? undefined : "it is a link that leads out";
}

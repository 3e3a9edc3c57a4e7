import { accessSync, constants, lstatSync, mkdirSync, readFileSync, rmSync, type Stats, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import type { Artifacts } from "../../runtime/core/artifacts.js";
import { messageOf } from "../../runtime/core/error.js";
import { slashed } from "../../runtime/machine/host-path.js";
import { artifactBytes } from "../../runtime/values/media.js";
import { numberedUnless, safePath } from "../../runtime/values/safe-path.js";
import { CommandError } from "../exit.js";
import { notice } from "../terminal/text.js";
import type { MadeArtifacts } from "./made-artifacts.js";

type Source = Pick<Artifacts, "load">;

/**
 * The folder of `--save`. Nothing is written through a link in it, and a file in it is replaced only when it holds an
 * earlier version that the session made. Any other file stays, and the artifact gets a numbered name beside it.
 */
export class SaveFolder {
  readonly #dir: string;
  /** The artifact that each path was written for, so that two with the same bytes do not share a file. */
  readonly #owners = new Map<string, string>();

  /** The folder is made before any model is called, so that no turn is taken in vain. */
  constructor(dir: string) {
    this.#dir = dir;
    try {
      mkdirSync(dir, { recursive: true });
      accessSync(dir, constants.W_OK | constants.X_OK);
    } catch (error) {
      const isFile = ["EEXIST", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
      throw new CommandError(`cannot save in ${dir}: ${isFile ? "it is not a folder" : messageOf(error)}`);
    }
  }

  /** Writes the last version that was made of each name. One that cannot be written does not keep the others back. */
  async save(names: Iterable<string>, made: MadeArtifacts, source: Source): Promise<void> {
    const failures: string[] = [];
    for (const name of names) {
      await this.#saveOne(name, made.get(name) ?? [], source).catch((error: unknown) =>
        failures.push(`cannot save ${JSON.stringify(name)}: ${messageOf(error)}`),
      );
    }
    if (failures.length > 0) throw new CommandError(failures.join("\n"));
  }

  async #saveOne(name: string, versions: readonly number[], source: Source): Promise<void> {
    const artifact = await source.load(name, versions.at(-1));
    const bytes = artifact && artifactBytes(artifact);
    if (!bytes) return notice(`Not saved: ${JSON.stringify(name)} ${artifact ? "is only an address" : "was deleted"}`);

    const wanted = this.#hasPlainFolders(safePath(name)) ? safePath(name) : safePath(name.replaceAll("/", "%2F"));
    const taken = new Set<string>();
    const nextPath = (): string => numberedUnless(wanted, (path) => taken.has(path), safePath);
    let path = wanted;
    for (; this.#statOf(path) && !(await this.#holdsVersion(path, name, versions, source)); path = nextPath())
      taken.add(path);

    const file = slashed(join(this.#dir, path));
    const isReplaced = this.#statOf(path) !== undefined && !readFileSync(file).equals(bytes);
    if (isReplaced) rmSync(file);
    mkdirSync(dirname(file), { recursive: true });
    if (!this.#statOf(path)) writeFileSync(file, bytes, { flag: "wx" });
    this.#owners.set(path, name);
    const beside = path === wanted ? "" : `, since ${slashed(join(this.#dir, wanted))} exists`;
    notice(`Saved ${file}${isReplaced ? ", in place of its earlier version" : beside}`);
  }

  async #holdsVersion(path: string, name: string, versions: readonly number[], source: Source): Promise<boolean> {
    const stats = this.#statOf(path);
    if (!stats?.isFile() || (this.#owners.get(path) ?? name) !== name) return false;
    for (const version of versions.toReversed()) {
      const bytes = artifactBytes((await source.load(name, version)) ?? {});
      if (bytes?.length === stats.size && readFileSync(join(this.#dir, path)).equals(bytes)) return true;
    }
    return false;
  }

  /** Whether each folder on the way to a path is a real one, or is not there yet. */
  #hasPlainFolders(path: string): boolean {
    const folder = posix.dirname(path);
    return folder === "." || (this.#hasPlainFolders(folder) && (this.#statOf(folder)?.isDirectory() ?? true));
  }

  #statOf(path: string): Stats | undefined {
    return lstatSync(join(this.#dir, path), { throwIfNoEntry: false });
  }
}

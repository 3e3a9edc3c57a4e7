import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { mkdir, readFile, rm, truncate, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Artifacts, ArtifactVersion } from "../../core/artifacts.js";
import { inlineData, type Part } from "../../core/content.js";
import { hostPath } from "../../machine/host-path.js";
import { artifactPaths, sessionArtifactName } from "../../values/artifact-names.js";
import { artifactBytes } from "../../values/media.js";
import { typeOfFile, UNKNOWN_TYPE } from "../../values/mime-type.js";
import { numberedUnless } from "../../values/safe-path.js";
import { removeFolder } from "../files/remove-folder.js";
import { FIXED_EPOCH_MS } from "../files/requests.js";
import type { SavedFile } from "../results/result.js";
import { type Entry, entryAt, scanFolder } from "./folder-scan.js";
import { stagingArea } from "./staging-area.js";

/** The end of the name of a file that SQLite keeps beside a database, and plays back into it. */
const JOURNAL_SUFFIX = /-(?:journal|wal)$/;

/** A file that holds an artifact. */
interface Copy {
  readonly of: ArtifactVersion;
  readonly mimeType: string | undefined;
  readonly entry: Entry;
}

/** An entry that is no unchanged copy, or a copy whose file is gone. */
type Difference = Entry | { readonly kind: "removed"; readonly path: string };

/** A folder of the host with a copy of each of a session's artifacts. One call uses it at a time. */
export class StagedFolder {
  readonly root: string = join(stagingArea(), randomUUID());
  /** By path. */
  readonly #copies = new Map<string, Copy>();
  /** The names of all of the session's artifacts, as of the last `fill`. */
  #names = new Set<string>();
  /** Their files are written over and never replaced, because a REPL may hold them open. */
  #paths = new Set<string>();

  get bytes(): number {
    return [...this.#copies.values()].reduce((total, { entry }) => total + entry.bytes, 0);
  }

  /** Makes it hold the latest version of each artifact, and no other file. Only what has changed is written. */
  async fill(artifacts: Artifacts): Promise<void> {
    mkdirSync(this.root, { recursive: true, mode: 0o700 });
    const latest = await artifacts.latest();
    const paths = artifactPaths(latest.map(({ name }) => name));
    const wanted = new Map(latest.map((version) => [paths.get(version.name), version]));
    this.#names = new Set(paths.keys());
    this.#paths = new Set(paths.values());
    for (const [path, { of }] of this.#copies) if (!isSame(of, wanted.get(path))) this.#copies.delete(path);
    await this.undoChanges();
    for (const [path, version] of wanted) {
      if (path !== undefined && !this.#copies.has(path)) await this.#copy(path, version, artifacts);
    }
  }

  /** Adds an artifact that has been saved since the folder was filled. */
  async takeIn(name: string, artifacts: Artifacts): Promise<void> {
    const latest = await artifacts.latest();
    const path = artifactPaths(latest.map((one) => one.name)).get(name);
    const version = latest.find((one) => one.name === name);
    if (path === undefined || !version) return;
    this.#names.add(name);
    this.#paths.add(path);
    await this.#copy(path, version, artifacts);
  }

  /** What the code has written under an artifact's name, if that is not saved yet. */
  async unsaved(name: string): Promise<Part | undefined> {
    const path = artifactPaths([...this.#names, name]).get(name);
    if (path === undefined || !existsSync(hostPath(join(this.root, path)))) return undefined;
    const entry = entryAt(this.root, path);
    return entry.kind === "file" && !this.#isCopy(entry) ? (await this.#read(path, name)).part : undefined;
  }

  /** How the folder differs from its copies. Folders come before what they hold, and removals come last. */
  async *differences(): AsyncGenerator<Difference> {
    const missing = new Set(this.#copies.keys());
    for await (const entry of scanFolder(this.root)) {
      if (entry.kind === "file") missing.delete(entry.path);
      if (!this.#isCopy(entry)) yield entry;
    }
    for (const path of missing) yield { kind: "removed", path };
  }

  /** All but folders that is new, or has been written to. */
  async *changes(): AsyncGenerator<Entry> {
    for await (const entry of this.differences()) if (entry.kind === "file" || entry.kind === "other") yield entry;
  }

  /** Saves changed files as artifacts, and reports each as soon as it is stored. */
  async *save(files: readonly Entry[], artifacts: Artifacts): AsyncGenerator<SavedFile> {
    const saved = new Map<string, SavedFile>();
    for (const { path } of files) {
      const copy = this.#copies.get(path);
      const name = copy?.of.name ?? numberedUnless(path, (taken) => this.#names.has(taken), sessionArtifactName);
      const { part, mimeType, bytes } = await this.#read(path, name);
      const file = { name, mimeType, bytes, version: await artifacts.save(name, part) };
      this.#names.add(name);
      this.#paths.add(path);
      saved.set(path, file);
      yield file;
    }
    const latest = new Map(saved.size > 0 ? (await artifacts.latest()).map((one) => [one.name, one]) : []);
    for (const [path, { name, version, mimeType }] of saved) {
      const stored = latest.get(name);
      if (stored?.version === version) await this.#remember(path, stored, mimeType);
    }
  }

  /** An artifact that code deletes comes back, and a journal would then undo its database's commits. An empty one is inert. */
  async emptyDeletedJournals(artifacts: Artifacts): Promise<void> {
    const exists = (path: string): boolean => existsSync(hostPath(join(this.root, path)));
    for (const [path, { of, entry }] of this.#copies) {
      const database = path.replace(JOURNAL_SUFFIX, "");
      if (database !== path && entry.bytes > 0 && !exists(path) && exists(database)) {
        await artifacts.save(of.name, inlineData(UNKNOWN_TYPE, Buffer.alloc(0)));
      }
    }
  }

  /** Empties or removes every file that is not an artifact's unchanged copy. The next `fill` puts back what is missing. */
  async undoChanges(): Promise<void> {
    for await (const entry of this.differences()) {
      this.#copies.delete(entry.path);
      if (entry.kind === "file" && entry.isAlone && this.#paths.has(entry.path))
        await truncate(hostPath(join(this.root, entry.path)));
      else if (entry.kind === "file" || entry.kind === "other") await this.remove(entry.path);
    }
  }

  /** Frees the room that it takes. The folder itself stays, since a live interpreter may have it mounted. */
  async empty(): Promise<void> {
    this.#copies.clear();
    await this.undoChanges();
  }

  async #read(path: string, name: string): Promise<{ part: Part; mimeType: string; bytes: number }> {
    const named = typeOfFile(name);
    const mimeType = named === UNKNOWN_TYPE ? (this.#copies.get(path)?.mimeType ?? named) : named;
    const content = await readFile(hostPath(join(this.root, path)));
    return { part: inlineData(mimeType, content), mimeType, bytes: content.length };
  }

  async #copy(path: string, version: ArtifactVersion, artifacts: Artifacts): Promise<void> {
    const artifact = await artifacts.load(version.name, version.version);
    const content = artifact && artifactBytes(artifact);
    if (content === undefined) return this.remove(path);
    const file = join(this.root, path);
    // The code may have left an empty folder of this name.
    if (lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) await this.remove(path);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
    await this.#remember(path, version, artifact?.inlineData?.mimeType ?? "text/plain");
  }

  /** A file's times are too coarse to show a write that follows at once, so each copy is dated long ago. */
  async #remember(path: string, of: ArtifactVersion, mimeType: string): Promise<void> {
    await utimes(hostPath(join(this.root, path)), new Date(FIXED_EPOCH_MS), new Date(FIXED_EPOCH_MS));
    this.#copies.set(path, { of, mimeType, entry: entryAt(this.root, path) });
  }

  async remove(path: string): Promise<void> {
    const target = hostPath(join(this.root, path));
    await (typeof target === "string" ? removeFolder(target) : rm(target, { recursive: true, force: true }));
  }

  /** Whether the entry is an artifact's copy that nothing has written to. */
  #isCopy({ path, signature }: Entry): boolean {
    return this.#copies.get(path)?.entry.signature === signature;
  }
}

function isSame(one: ArtifactVersion, other: ArtifactVersion | undefined): boolean {
  return one.name === other?.name && one.version === other.version && one.stamp === other.stamp;
}

import { unlessFailing } from "../../values/unless-failing.js";
import { isWithin, TMP } from "../grants/mount-paths.js";
import { errnoError } from "./errno.js";
import { type FolderEntry, OPEN } from "./requests.js";
import { STANDARD_STREAMS } from "./root-volume.js";
import type { KnownFile, OpenFile } from "./volume.js";

export const MAX_DESCRIPTORS = 256;

/** What tells whether a file at a path is still the one that was open. */
export interface Detached {
  readonly path: string;
  readonly identity: string;
  readonly size: number;
  readonly checksum: number;
}

/** The host's file that a copy stands for. */
export interface Original {
  readonly path: string;
  readonly identity: string;
  /** Whether the code had a shared lock on it, and so counts on finding it unchanged. */
  readonly isLocked: boolean;
}

/** An open file as plain data. Duplicates of a descriptor share one. */
export interface Description extends KnownFile {
  path: string;
  position: number;
  readonly flags: number;
  readonly folder: boolean;
  /** Set during a pause: the host's file that it had open. */
  detached?: Detached | undefined;
  /** Set after a pause in which the file was changed, for as long as the code reads its copy. */
  original?: Original | undefined;
  /** The path of a file whose exclusive lock was lost while this one was open. It can no longer be written. */
  lostLock?: string | undefined;
  /** Set across a pause: the folder as it was when its listing began. */
  listing?: readonly FolderEntry[] | undefined;
}

export type DescriptorTable = ReadonlyMap<number, Readonly<Description>>;

export const STANDARD_DESCRIPTORS: DescriptorTable = new Map(
  STANDARD_STREAMS.map((path, fd) => {
    return [fd, { path, position: 0, flags: fd === 0 ? OPEN.readOnly : OPEN.writeOnly, inode: 0, folder: false }];
  }),
);

/** A session's descriptors during one call. Files are opened again as they are used, so an idle session holds none. */
export class Descriptors {
  readonly table = new Map<number, Description>();
  readonly #files = new Map<Description, OpenFile>();
  readonly #reopen: (description: Description) => OpenFile;

  constructor(before: DescriptorTable, reopen: (description: Description) => OpenFile) {
    this.#reopen = reopen;
    const copies = new Map([...before.values()].map((description) => [description, { ...description }]));
    for (const [fd, description] of before) this.table.set(fd, copies.get(description) as Description);
  }

  get(fd: number): Description {
    const description = this.table.get(fd);
    if (!description) throw errnoError("EBADF");
    return description;
  }

  file(description: Description): OpenFile {
    const file = this.#files.get(description) ?? this.#reopen(description);
    this.#files.set(description, file);
    return file;
  }

  /** The files that this call has used and not closed. */
  get inUse(): ReadonlyMap<Description, OpenFile> {
    return this.#files;
  }

  /** Points a description at another file, which is opened when it is next used. */
  redirect(description: Description, path: string, inode: number): void {
    const before = this.#files.get(description);
    this.#files.delete(description);
    Object.assign(description, { path, inode, identity: undefined });
    before?.close();
  }

  lowestFree(from = 0): number {
    for (let fd = Math.max(from, 0); fd < MAX_DESCRIPTORS; fd++) if (!this.table.has(fd)) return fd;
    throw errnoError("EMFILE");
  }

  add(fd: number, description: Description, file: OpenFile): void {
    this.table.set(fd, description);
    this.#files.set(description, file);
  }

  duplicate(fd: number, lowest: number, exact: boolean): number {
    const description = this.get(fd);
    if (exact && fd === lowest) return fd;
    if (exact && (lowest < 0 || lowest >= MAX_DESCRIPTORS)) throw errnoError("EBADF");
    // The engine captures the standard streams by their numbers. On EBUSY, C would try again for ever.
    if (exact && lowest < STANDARD_STREAMS.length) throw errnoError("EACCES");
    if (exact && this.table.has(lowest)) this.close(lowest);
    const copy = this.lowestFree(lowest);
    this.table.set(copy, description);
    return copy;
  }

  close(fd: number): void {
    const description = this.get(fd);
    if (fd < STANDARD_STREAMS.length) return;
    this.table.delete(fd);
    if ([...this.table.values()].includes(description)) return;
    // Closing is what frees a deleted file in /tmp, so such a file is opened if need be. A host's file is not, since
    // it may be gone by now.
    const file = isWithin(TMP, description.path) ? this.file(description) : this.#files.get(description);
    this.#files.delete(description);
    file?.close();
  }

  /** Opens the files of earlier calls that have this name, before they lose it. */
  openAt(path: string): void {
    for (const open of this.table.values()) if (open.path === path) unlessFailing(() => this.file(open));
  }

  /** Keeps descriptors with a file or folder that has been renamed. */
  follow(from: string, to: string): void {
    for (const description of new Set(this.table.values())) {
      if (isWithin(from, description.path)) description.path = to + description.path.slice(from.length);
    }
  }

  closeFiles(): void {
    for (const [description, file] of this.#files) {
      description.identity = file.identity?.();
      file.close();
    }
    this.#files.clear();
  }
}

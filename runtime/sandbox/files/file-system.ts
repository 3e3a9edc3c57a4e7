import { posix } from "node:path";
import { unlessFailing } from "../../values/unless-failing.js";
import { isWithin, TMP } from "../grants/mount-paths.js";
import { Copies } from "./copies.js";
import { type Description, Descriptors, type DescriptorTable, STANDARD_DESCRIPTORS } from "./descriptors.js";
import { detachAll, leaveCopies, leaveCopy, type OpenFiles, reattachAll } from "./detaching.js";
import { errnoError } from "./errno.js";
import { type HostFolder, HostVolume } from "./host-volume.js";
import { type KeptLocks, Locks } from "./locks.js";
import { EMPTY_TREE, type MemoryTree, MemoryVolume } from "./memory-volume.js";
import {
  AT_CURSOR,
  AT_CWD,
  type DeviceStatus,
  type FileOperations,
  type FolderEntry,
  LOCK,
  LOCK_BYTE,
  MAX_TRANSFER_BYTES,
  OPEN,
  SEEK,
} from "./requests.js";
import { RootVolume, STANDARD_STREAMS } from "./root-volume.js";
import { isFolder, type OpenFile, opensForWriting, opensToChange, type Volume, type VolumeChanges } from "./volume.js";

/** What a session keeps of its files between calls, as plain data. */
export interface FileState {
  readonly cwd: string;
  readonly descriptors: DescriptorTable;
  readonly tmp: MemoryTree;
  readonly locks?: readonly KeptLocks[] | undefined;
}

export const INITIAL_FILES: FileState = { cwd: TMP, descriptors: STANDARD_DESCRIPTORS, tmp: EMPTY_TREE };

export interface FileGrants {
  /** Keyed by the path that the code sees. */
  readonly folders: ReadonlyMap<string, HostFolder>;
  readonly clock: boolean;
  readonly tmpBytes: number;
}

/** A file that is open on the host, and has no descriptor yet. */
export interface Opened {
  readonly description: Description;
  readonly file: OpenFile;
  readonly status: DeviceStatus;
}

interface Place {
  readonly absolute: string;
  readonly volume: Volume;
  readonly device: number;
  /** The path within the volume. */
  readonly inner: string;
}

/** An absolute path with no empty name, and none that starts with a dot. */
const IS_NORMAL = /^(?:\/[^/.][^/]*)+$/;

/** The files that the code sees during one call. The state that it starts from is left unchanged. */
export class FileSystem implements FileOperations {
  /** Longest path first, so that the first match is the innermost mount. */
  readonly #mounts: (readonly [string, Volume])[];
  readonly #root: RootVolume;
  readonly #tmp: MemoryVolume;
  readonly #descriptors: Descriptors;
  readonly #locks: Locks;
  readonly #listings = new WeakMap<Description, readonly FolderEntry[]>();
  readonly #folders: FileGrants["folders"];
  #cwd: string;

  constructor({ folders, clock, tmpBytes }: FileGrants, state: FileState) {
    this.#folders = folders;
    this.#cwd = state.cwd;
    this.#descriptors = new Descriptors(state.descriptors, (open) => {
      const { volume, inner } = this.#place(AT_CWD, open.path);
      return volume.open(inner, open.flags & OPEN.accessMask, open);
    });
    this.#locks = new Locks(this.#descriptors, state.locks);
    this.#tmp = new MemoryVolume(state.tmp, tmpBytes, clock, (inode) =>
      [...this.#descriptors.table.values()].some((open) => open.inode === inode && isWithin(TMP, open.path)),
    );
    this.#root = new RootVolume([TMP, ...folders.keys()]);
    const hosted = [...folders].map(([path, folder]) => [path, new HostVolume(folder, clock)] as const);
    this.#mounts = [...hosted, [TMP, this.#tmp], ["/", this.#root]];
    this.#mounts.sort(([left], [right]) => right.length - left.length);
  }

  /** The path of a file whose locks were lost, if that has made a request fail. */
  get lostLock(): string | undefined {
    return this.#locks.refusedFor;
  }

  /** Readies the open files for a pause, after which the host's may have changed, or be another machine's. */
  async detach(): Promise<void> {
    await this.#locks.outlastTick();
    this.#locks.putDown();
    detachAll(this.#openFiles(), (open) => this.#listings.get(open));
  }

  /** Takes up the locks again, and after a pause the open files. It tells whether the code can go on with those. */
  reattach(wasPaused: boolean): boolean {
    return reattachAll(this.#openFiles()) && (this.#locks.takeUp(wasPaused) || !wasPaused);
  }

  /** Readies the open files for the next call. It finds a host's file by its name, so a deleted one is kept as a copy. */
  async keepOpen(): Promise<void> {
    await this.#locks.outlastTick();
    this.#locks.putDown();
    leaveCopies(this.#openFiles());
    const copies = new Copies(this.#descriptors, this.#tmp);
    for (const [open, file] of this.#descriptors.inUse) {
      if (!open.folder && file.isDeleted?.()) unlessFailing(() => copies.take(open, file));
    }
  }

  /** Closes the host's files, and gives the state for the next call. */
  finish(): FileState {
    const locks = this.#locks.putDown();
    this.#descriptors.closeFiles();
    for (const { quota } of this.#folders.values()) quota?.endCall();
    return { cwd: this.#cwd, descriptors: this.#descriptors.table, tmp: this.#tmp.tree(), locks };
  }

  open(at: number, path: string, flags: number): number {
    this.nextDescriptor();
    return this.keep(this.prepare(at, path, flags));
  }

  /** It throws when none is free. */
  nextDescriptor(): number {
    return this.#descriptors.lowestFree();
  }

  /** Does all of `open` but take a descriptor. The caller must keep the file or close it. */
  prepare(at: number, path: string, flags: number): Opened {
    const { absolute, volume, inner, device } = this.#place(at, path);
    if (flags & OPEN.create && path.endsWith("/")) throw errnoError("EISDIR");
    if (flags & OPEN.truncate) this.#locks.checkChange(absolute);
    const file = volume.open(inner, flags);
    try {
      const status = file.status();
      const folder = isFolder(status);
      if (folder && opensToChange(flags)) throw errnoError("EISDIR");
      if (!folder && (flags & OPEN.directory || path.endsWith("/"))) throw errnoError("ENOTDIR");
      if (flags & OPEN.truncate && opensForWriting(flags)) file.truncate(0);
      const description = { path: absolute, position: 0, flags, inode: status.inode, folder };
      return { description, file, status: { ...status, device } };
    } catch (error) {
      file.close();
      throw error;
    }
  }

  /** Runs synchronous work that only reads, and mostly from the volume that holds a place. */
  atOnce<Result>(at: number, path: string, work: () => Result): Result {
    const { volume } = this.#place(at, path);
    return volume.atOnce ? volume.atOnce(work) : work();
  }

  keep({ description, file }: Opened): number {
    const fd = this.nextDescriptor();
    this.#descriptors.add(fd, description, file);
    return fd;
  }

  close(fd: number): number {
    this.#descriptors.close(fd);
    this.#locks.afterClosing();
    return 0;
  }

  duplicate(fd: number, lowest: number, exact: boolean): number {
    return this.#descriptors.duplicate(fd, lowest, exact);
  }

  flags(fd: number): number {
    return this.#descriptors.get(fd).flags;
  }

  read(fd: number, length: number, position: number, spare?: Uint8Array): Uint8Array {
    const open = this.#descriptors.get(fd);
    if ((open.flags & OPEN.accessMask) === OPEN.writeOnly) throw errnoError("EBADF");
    if (open.folder) throw errnoError("EISDIR");
    this.#locks.checkUse(open);
    const start = position === AT_CURSOR ? open.position : offsetOf(position);
    const bytes = this.#descriptors.file(open).read(start, Math.min(offsetOf(length), MAX_TRANSFER_BYTES), spare);
    if (position === AT_CURSOR) open.position += bytes.length;
    return bytes;
  }

  /** A write that `isInRoom` is never answered with EAGAIN. */
  write(fd: number, position: number, bytes: Uint8Array, isInRoom = false): number | { stream: 1 | 2 } {
    const open = this.#writable(fd);
    const stream = STANDARD_STREAMS.indexOf(open.path);
    if (stream === 1 || stream === 2) return { stream };
    const file = this.#descriptors.file(open);
    if (position !== AT_CURSOR) return file.write(offsetOf(position), bytes);
    if (open.flags & OPEN.append) open.position = file.status().size;
    const count = file.write(open.position, bytes, isInRoom);
    open.position += count;
    return count;
  }

  /** How many bytes can follow a write at the cursor, and take no more of the disk or the quota. */
  roomAfterWrite(fd: number): number {
    const open = this.#writable(fd);
    return this.#descriptors.file(open).roomAfter?.(open.position) ?? 0;
  }

  seek(fd: number, offset: number, whence: number): number {
    const open = this.#descriptors.get(fd);
    if (whence === SEEK.end) open.position = offsetOf(this.#descriptors.file(open).status().size + offset);
    else open.position = offsetOf(whence === SEEK.current ? open.position + offset : offset);
    return open.position;
  }

  truncate(fd: number, size: number): number {
    this.#descriptors.file(this.#writable(fd)).truncate(offsetOf(size));
    return 0;
  }

  lock(fd: number, type: number, start: number, end: number, onlyAsks: boolean): number {
    if (!Object.values<number>(LOCK).includes(type) || end <= offsetOf(start)) throw errnoError("EINVAL");
    const open = this.#descriptors.get(fd);
    if (type !== LOCK.none && !onlyAsks) {
      // Code takes a lock so as to see what the others have written, and the lock of a whole file may guard any other.
      leaveCopy(this.#openFiles(), open);
      if (start === 0 || start === LOCK_BYTE.flock) leaveCopies(this.#openFiles());
    }
    // Code that may only read a folder must not keep other users from reading it.
    const mayExclude = this.#place(AT_CWD, open.path).volume.changes !== undefined;
    const granted = type === LOCK.exclusive && !mayExclude ? LOCK.shared : type;
    return this.#locks.set(open, { start, end, type: granted }, onlyAsks);
  }

  list(fd: number, count: number): FolderEntry[] {
    const open = this.#descriptors.get(fd);
    const begun = open.position > 0 ? (this.#listings.get(open) ?? open.listing) : undefined;
    const entries = begun ?? this.beginListing(open);
    const page = entries.slice(open.position, open.position + offsetOf(count));
    open.position += page.length;
    return page;
  }

  /** Reads a folder's entries, from which `list` then goes on. */
  beginListing(open: Description): readonly FolderEntry[] {
    const { volume, inner } = this.#place(AT_CWD, open.path);
    const [own, mounted] = [volume.list(inner), this.#root.list(open.path)];
    const entries = mounted.length > 0 ? [...new Map([...own, ...mounted])] : own;
    this.#listings.set(open, entries);
    return entries;
  }

  status(at: number, path: string, follow: boolean): DeviceStatus {
    const { volume, inner, device } = this.#place(at, path);
    const mustBeFolder = path.endsWith("/");
    const status = path
      ? volume.status(inner, follow || mustBeFolder)
      : this.#descriptors.file(this.#descriptors.get(at)).status();
    if (mustBeFolder && !isFolder(status)) throw errnoError("ENOTDIR");
    return { ...status, device };
  }

  access(at: number, path: string, write: boolean): number {
    const { volume, inner } = this.#place(at, path);
    volume.status(inner, true);
    if (write) changesOf(volume);
    return 0;
  }

  readLink(at: number, path: string): string {
    const { volume, inner } = this.#place(at, path);
    return volume.readLink(inner);
  }

  makeFolder(at: number, path: string): number {
    const { volume, inner } = this.#place(at, path);
    // `makedirs(exist_ok=True)` expects EEXIST even on a read-only volume.
    if (!volume.changes && exists(volume, inner)) throw errnoError("EEXIST");
    changesOf(volume).makeFolder(inner);
    return 0;
  }

  remove(at: number, path: string, folder: boolean): number {
    const { volume, inner, absolute } = this.#movable(at, path);
    this.#descriptors.openAt(absolute);
    changesOf(volume).remove(inner, folder);
    return 0;
  }

  rename(at: number, path: string, toAt: number, toPath: string): number {
    const [source, target] = [this.#movable(at, path), this.#movable(toAt, toPath)];
    if (source.volume !== target.volume) throw errnoError("EXDEV");
    this.#descriptors.openAt(target.absolute);
    changesOf(source.volume).rename(source.inner, target.inner);
    this.#descriptors.follow(source.absolute, target.absolute);
    if (isWithin(source.absolute, this.#cwd)) this.#cwd = target.absolute + this.#cwd.slice(source.absolute.length);
    return 0;
  }

  setMode(at: number, path: string, mode: number): number {
    const { volume, inner } = this.#place(at, path);
    changesOf(volume).setMode(inner, mode);
    return 0;
  }

  setModified(at: number, path: string, timeMs: number): number {
    const { volume, inner } = this.#place(at, path);
    changesOf(volume).setModified(inner, timeMs);
    return 0;
  }

  changeFolder(at: number, path: string): number {
    if (!isFolder(this.status(at, path, true))) throw errnoError("ENOTDIR");
    this.#cwd = this.#place(at, path).absolute;
    return 0;
  }

  workingFolder(): string {
    return this.#cwd;
  }

  #openFiles(): OpenFiles {
    return { descriptors: this.#descriptors, tmp: this.#tmp, placeOf: (path) => this.#place(AT_CWD, path) };
  }

  #writable(fd: number): Description {
    const open = this.#descriptors.get(fd);
    if (!opensForWriting(open.flags)) throw errnoError("EBADF");
    this.#locks.checkWrite(open);
    return open;
  }

  #movable(at: number, path: string): Place {
    const place = this.#place(at, path);
    changesOf(place.volume);
    if (place.inner === "/") throw errnoError("EBUSY");
    this.#locks.checkChange(place.absolute);
    return place;
  }

  /** `..` is removed here, before any volume sees the path. */
  #place(at: number, path: string): Place {
    if (path === "" && at === AT_CWD) throw errnoError("ENOENT");
    const from = at === AT_CWD || path.startsWith("/") ? this.#cwd : this.#descriptors.get(at).path;
    const absolute = IS_NORMAL.test(path) ? path : posix.resolve("/", from, path);
    if (absolute.length > 4096) throw errnoError("ENAMETOOLONG");
    const device = this.#mounts.findIndex(([mountPath]) => isWithin(mountPath, absolute));
    const [mountPath, volume] = this.#mounts[device] ?? ["/", this.#root];
    return { absolute, volume, device, inner: mountPath === "/" ? absolute : absolute.slice(mountPath.length) || "/" };
  }
}

function changesOf(volume: Volume): VolumeChanges {
  if (!volume.changes) throw errnoError("EROFS");
  return volume.changes;
}

function exists(volume: Volume, path: string): boolean {
  try {
    volume.status(path, true);
    return true;
  } catch {
    return false;
  }
}

function offsetOf(value: number): number {
  if (value < 0 || !Number.isSafeInteger(value)) throw errnoError("EINVAL");
  return value;
}

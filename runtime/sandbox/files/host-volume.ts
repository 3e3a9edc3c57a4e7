import * as fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { type DiskQuota, ENTRY_BYTES } from "./disk-quota.js";
import { errnoError } from "./errno.js";
import { FILE_TYPE, FIXED_EPOCH_MS, type FileStatus, type FolderEntry, OPEN } from "./requests.js";
import { type OpenFile, opensForWriting, opensToChange, type Volume, type VolumeChanges } from "./volume.js";

export interface HostFolder {
  /** A real path, with no link in it. */
  readonly root: string;
  /** Given for a read-write folder only. */
  readonly quota?: DiskQuota | undefined;
  /** Whether the folder is made on first use, as a session's own subfolder is. */
  readonly madeOnUse?: boolean | undefined;
}

/** How a session's own subfolder is named. No mount of a folder above it shows it, in this sandbox or any other. */
export const SESSION_FOLDER_PREFIX = "adk-session-";

function isSessionFolder(name: string): boolean {
  return name.toLowerCase().startsWith(SESSION_FOLDER_PREFIX);
}

/**
 * A folder of the host. Each path is resolved, checked and used in one synchronous step, so no session can change
 * the tree in between. Python cannot make links; one that leads out of the folder does not exist.
 */
export class HostVolume implements Volume {
  readonly changes: VolumeChanges | undefined;
  readonly #folder: HostFolder;
  readonly #clock: boolean;
  /** The inode of each open descriptor. A deleted file takes up room until it is closed. */
  readonly #openInodes = new Map<number, number>();
  #exists: boolean;

  constructor(folder: HostFolder, clock: boolean) {
    this.#folder = folder;
    this.#clock = clock;
    this.#exists = !folder.madeOnUse;
    this.changes = folder.quota && this.#changesWithin(folder.quota);
  }

  status(path: string, follow: boolean): FileStatus {
    const target = this.#resolve(path);
    return this.#describe(fs.lstatSync(follow ? target : this.#resolveName(path)));
  }

  list(path: string): FolderEntry[] {
    return fs.readdirSync(this.#resolve(path), { withFileTypes: true }).flatMap((entry): FolderEntry[] => {
      if (isSessionFolder(entry.name)) return [];
      if (entry.isFile()) return [[entry.name, FILE_TYPE.file]];
      if (entry.isDirectory()) return [[entry.name, FILE_TYPE.folder]];
      return entry.isSymbolicLink() && this.#leadsInside(`${path}/${entry.name}`) ? [[entry.name, FILE_TYPE.link]] : [];
    });
  }

  /** The link's own text may be a host path, so this gives the way to where it leads. */
  readLink(path: string): string {
    const [target, link] = [this.#resolve(path), this.#resolveName(path)];
    if (target === link) throw errnoError("EINVAL");
    return relative(dirname(link), target).replaceAll(sep, "/") || ".";
  }

  open(path: string, flags: number, inode?: number): OpenFile {
    const { quota } = this.#folder;
    if (opensToChange(flags) && !quota) throw errnoError("EROFS");
    const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
    const hostFlags = (opensForWriting(flags) ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK;
    const name = this.#resolveName(path);
    const found = fs.lstatSync(name, { throwIfNoEntry: false });
    if (!found && flags & OPEN.create && quota) {
      return this.#opened(quota.spend(ENTRY_BYTES, () => fs.openSync(name, hostFlags | O_CREAT | O_EXCL)));
    }
    const target = this.#resolve(path);
    if (flags & OPEN.create && flags & OPEN.exclusive) throw errnoError("EEXIST");
    if (flags & OPEN.noFollow && target !== name) throw errnoError("ELOOP");
    const stats = fs.lstatSync(target);
    // A pipe or a device could block the host, or reach beyond it.
    if (!stats.isFile() && !stats.isDirectory()) throw errnoError("EACCES");
    // Another file has taken the name since the descriptor's last call.
    if (inode !== undefined && inode !== stats.ino) throw errnoError("ENOENT");
    return this.#opened(fs.openSync(target, hostFlags));
  }

  #opened(fd: number): OpenFile {
    this.#openInodes.set(fd, fs.fstatSync(fd).ino);
    const resize = <Result>(size: (before: number) => number, change: () => Result): Result => {
      if (!this.#folder.quota) throw errnoError("EROFS");
      const before = fs.fstatSync(fd).size;
      return this.#folder.quota.spend(size(before) - before, change);
    };
    return {
      status: () => this.#describe(fs.fstatSync(fd)),
      read(position, length) {
        const bytes = Buffer.allocUnsafe(length);
        return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, position));
      },
      write: (position, bytes) =>
        resize(
          (before) => Math.max(before, position + bytes.length),
          () => fs.writeSync(fd, bytes, 0, bytes.length, position),
        ),
      truncate: (size) =>
        resize(
          () => size,
          () => fs.ftruncateSync(fd, size),
        ),
      close: () => {
        const stats = fs.fstatSync(fd);
        this.#openInodes.delete(fd);
        fs.closeSync(fd);
        if (stats.nlink === 0) this.#folder.quota?.spend(-this.#freedBy(stats), () => {});
      },
    };
  }

  #changesWithin(quota: DiskQuota): VolumeChanges {
    const existing = (path: string): string => {
      this.#resolve(path);
      return this.#resolveName(path);
    };
    return {
      makeFolder: (path) => quota.spend(ENTRY_BYTES, () => fs.mkdirSync(this.#resolveName(path))),
      remove: (path, folder) => {
        const name = existing(path);
        quota.spend(-this.#freedBy(fs.lstatSync(name)), () => (folder ? fs.rmdirSync(name) : fs.unlinkSync(name)));
      },
      rename: (path, to) => {
        const [source, target] = [existing(path), this.#resolveName(to)];
        const replaced = fs.lstatSync(target, { throwIfNoEntry: false });
        const freed = replaced && replaced.ino !== fs.lstatSync(source).ino ? this.#freedBy(replaced) : 0;
        quota.spend(-freed, () => fs.renameSync(source, target));
      },
      setMode: (path, mode) => {
        const target = this.#resolve(path);
        // No set-user-id bit, and nothing that locks the host out of its own folder.
        fs.chmodSync(target, (mode & 0o775) | (fs.lstatSync(target).isDirectory() ? 0o700 : 0o400));
      },
      setModified: (path, timeMs) => fs.utimesSync(this.#resolve(path), new Date(timeMs), new Date(timeMs)),
    };
  }

  #freedBy(stats: fs.Stats): number {
    if ([...this.#openInodes.values()].includes(stats.ino)) return 0;
    return ENTRY_BYTES + (stats.isFile() ? stats.size : 0);
  }

  /** Without the clock, a time that Python could have caused would tell it the date. */
  #describe({ mode, size, ino, mtimeMs }: fs.Stats): FileStatus {
    const hidden = !this.#clock && (this.changes !== undefined || mtimeMs >= performance.timeOrigin);
    return { mode, size, inode: ino, modifiedMs: hidden ? FIXED_EPOCH_MS : Math.floor(mtimeMs) };
  }

  /** The real path of something that exists. */
  #resolve(path: string): string {
    const { root } = this.#folder;
    if (!this.#exists) fs.mkdirSync(root, { recursive: true });
    this.#exists = true;
    const real = fs.realpathSync.native(join(root, path));
    if (real !== root && !real.startsWith(root.endsWith(sep) ? root : root + sep)) throw errnoError("ENOENT");
    if (real.slice(root.length).split(sep).some(isSessionFolder)) throw errnoError("ENOENT");
    return real;
  }

  /** The real path of a name's folder, and the name: which need not exist, and is not followed. */
  #resolveName(path: string): string {
    // Windows reads these as separators and stream names.
    if (sep !== "/" && /[\\:]/.test(path)) throw errnoError("EINVAL");
    if (isSessionFolder(basename(path))) throw errnoError("ENOENT");
    return path === "/" ? this.#resolve(path) : join(this.#resolve(dirname(path)), basename(path));
  }

  #leadsInside(path: string): boolean {
    try {
      this.#resolve(path);
      return true;
    } catch {
      return false;
    }
  }
}

import * as fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { hostPath, readFolder, realPath } from "../../machine/host-path.js";
import { isPlainOnWindows } from "../../values/host-names.js";
import type { DiskQuota } from "./disk-quota.js";
import { errnoError } from "./errno.js";
import { BLOCK_BYTES, costOf, ENTRY_BYTES, inWholeBlocks } from "./folder-size.js";
import { identityOf, inodeOfPath, stampOf, statsAt, statsIfAny, statsOfOpen } from "./host-stats.js";
import { FILE_TYPE, FIXED_EPOCH_MS, type FileStatus, type FolderEntry, OPEN } from "./requests.js";
import { isSessionFolder } from "./session-name.js";
import {
  type KnownFile,
  type OpenFile,
  opensForWriting,
  opensToChange,
  type Volume,
  type VolumeChanges,
} from "./volume.js";

export interface HostFolder {
  /** A real path, with no link in it. */
  readonly root: string;
  /** Given for a read-write folder only. */
  readonly quota?: DiskQuota | undefined;
  /** A folder that is made on first use, with its parents: a session's own subfolder, or the mark in it. */
  readonly madeOnUse?: string | undefined;
  /** Set when its files are copies that another process makes anew, so that a path alone tells which one was open. */
  readonly holdsCopies?: boolean | undefined;
}

/**
 * A folder of the host. Each path is resolved, checked and used in one synchronous step, so no session can change
 * the tree in between. Code cannot make links; one that leads out of the folder does not exist.
 */
export class HostVolume implements Volume {
  readonly changes: VolumeChanges | undefined;
  readonly #folder: HostFolder;
  readonly #clock: boolean;
  /** The inode of each open descriptor. A deleted file takes up room until it is closed. */
  readonly #openInodes = new Map<number, number>();
  /** Set once a file has been deleted here while it was open. Whoever else deletes one has freed its room. */
  #mayHoldDeleted = false;
  #toMake: string | undefined;
  /** Set during `atOnce`: each path that has been resolved and has passed the checks. */
  #realPaths: Map<string, string> | undefined;

  constructor(folder: HostFolder, clock: boolean) {
    this.#folder = folder;
    this.#clock = clock;
    this.#toMake = folder.madeOnUse;
    this.changes = folder.quota && this.#allowedChanges();
  }

  atOnce<Result>(work: () => Result): Result {
    this.#realPaths = new Map();
    try {
      return work();
    } finally {
      this.#realPaths = undefined;
    }
  }

  status(path: string, follow: boolean): FileStatus {
    const target = this.#resolve(path);
    return this.#describe(path, statsAt(hostPath(follow ? target : this.#resolveName(path))));
  }

  list(path: string): FolderEntry[] {
    const entries: FolderEntry[] = [];
    for (const [name, kind] of readFolder(this.#resolve(path))) {
      if (isSessionFolder(name)) continue;
      if (kind.isFile()) entries.push([name, FILE_TYPE.file]);
      else if (kind.isDirectory()) entries.push([name, FILE_TYPE.folder]);
      else if (kind.isSymbolicLink() && this.#leadsInside(`${path}/${name}`)) entries.push([name, FILE_TYPE.link]);
    }
    return entries;
  }

  /** The link's own text may be a host path, so this gives the relative path to its target instead. */
  readLink(path: string): string {
    const [target, link] = [this.#resolve(path), this.#resolveName(path)];
    // Where case is ignored, a name that is no link may still differ from its real path.
    if (!statsAt(hostPath(link)).isSymbolicLink()) throw errnoError("EINVAL");
    return relative(dirname(link), target).replaceAll(sep, "/") || ".";
  }

  open(path: string, flags: number, known?: KnownFile): OpenFile {
    const { quota } = this.#folder;
    if (opensToChange(flags) && !quota) throw errnoError("EROFS");
    const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
    const hostFlags = (opensForWriting(flags) ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK;
    const name = this.#resolveName(path);
    const found = statsIfAny(hostPath(name));
    if (!found && flags & OPEN.create && quota) {
      const create = (): number => fs.openSync(hostPath(name), hostFlags | O_CREAT | O_EXCL);
      return this.#opened(path, this.#spend(ENTRY_BYTES, create));
    }
    // A plain file in a folder that has been resolved has its real path already.
    const target = found?.isFile() ? name : this.#resolve(path);
    if (flags & OPEN.create && flags & OPEN.exclusive) throw errnoError("EEXIST");
    if (flags & OPEN.noFollow && found?.isSymbolicLink()) throw errnoError("ELOOP");
    const stats = found?.isFile() ? found : statsAt(hostPath(target));
    // A pipe or a device could block the host, or reach beyond it.
    if (!stats.isFile() && !stats.isDirectory()) throw errnoError("EACCES");
    // Another file has taken the name since the descriptor's last call, and perhaps the inode too.
    const isOther = known && (known.identity ? known.identity !== identityOf(stats) : known.inode !== stats.ino);
    if (isOther && !this.#folder.holdsCopies) throw errnoError("ENOENT");
    return this.#opened(path, fs.openSync(hostPath(target), hostFlags), stats.ino);
  }

  #opened(path: string, fd: number, inode = statsOfOpen(fd).ino): OpenFile {
    const { root, quota, holdsCopies } = this.#folder;
    this.#openInodes.set(fd, inode);
    quota?.openFiles.set(fd, root);
    const resize = <Result>(size: (before: number) => number, change: () => Result, cannotWait?: boolean): Result => {
      const before = statsOfOpen(fd).size;
      return this.#spend(inWholeBlocks(size(before)) - inWholeBlocks(before), change, cannotWait);
    };
    return {
      status: () => this.#describe(path, statsOfOpen(fd)),
      identity: () => identityOf(statsOfOpen(fd)),
      stamp: holdsCopies ? undefined : () => stampOf(statsOfOpen(fd)),
      restamp: () => fs.fchmodSync(fd, statsOfOpen(fd).mode & 0o7777),
      isDeleted: () => statsOfOpen(fd).nlink === 0,
      read(position, length, spare) {
        const bytes = spare && spare.length >= length ? spare : Buffer.allocUnsafe(length);
        return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, position));
      },
      write: (position, bytes, isInRoom) =>
        resize(
          (before) => Math.max(before, position + bytes.length),
          () => fs.writeSync(fd, bytes, 0, bytes.length, position),
          isInRoom,
        ),
      // The disk and the quota have both given out the whole block in which the write ended.
      roomAfter: (position) => inWholeBlocks(position) - position,
      truncate: (size) =>
        resize(
          () => size,
          () => fs.ftruncateSync(fd, size),
        ),
      close: () => {
        const stats = this.#mayHoldDeleted ? statsOfOpen(fd) : undefined;
        this.#openInodes.delete(fd);
        quota?.openFiles.delete(fd);
        fs.closeSync(fd);
        if (stats?.nlink === 0) quota?.spend(root, -this.#freedBy(stats), () => {});
      },
    };
  }

  #allowedChanges(): VolumeChanges {
    const named = (path: string): fs.PathLike => hostPath(this.#resolveName(path));
    const followed = (path: string): fs.PathLike => hostPath(this.#resolve(path));
    const existing = (path: string): fs.PathLike => {
      this.#resolve(path);
      return named(path);
    };
    return {
      makeFolder: (path) => this.#spend(ENTRY_BYTES + BLOCK_BYTES, () => fs.mkdirSync(named(path))),
      remove: (path, folder) => {
        const name = existing(path);
        if (folder && statsAt(name).isDirectory()) this.#removeBrokenLinks(path);
        this.#spend(-this.#freedBy(statsAt(name)), () => (folder ? fs.rmdirSync(name) : fs.unlinkSync(name)));
      },
      rename: (path, to) => {
        const [source, target] = [existing(path), named(to)];
        const replaced = statsIfAny(target);
        const freed = replaced && replaced.ino !== statsAt(source).ino ? this.#freedBy(replaced) : 0;
        this.#spend(-freed, () => fs.renameSync(source, target));
      },
      setMode: (path, mode) => {
        const target = followed(path);
        // Code may not set the set-user-id bit, or lock the host out of its own folder.
        fs.chmodSync(target, (mode & 0o775) | (statsAt(target).isDirectory() ? 0o700 : 0o400));
      },
      setModified: (path, timeMs) => fs.utimesSync(followed(path), new Date(timeMs), new Date(timeMs)),
    };
  }

  /** Code cannot see a link that leads nowhere, so a folder that holds nothing else is empty to it. */
  #removeBrokenLinks(path: string): void {
    const folder = this.#resolve(path);
    const paths = readFolder(folder).map(([name]) => hostPath(join(folder, name)));
    if (paths.some((one) => fs.existsSync(one))) return;
    for (const link of paths) this.#spend(-costOf(statsAt(link)), () => fs.unlinkSync(link));
  }

  #spend<Result>(bytes: number, change: () => Result, cannotWait?: boolean): Result {
    const { root, quota } = this.#folder;
    if (!quota) throw errnoError("EROFS");
    return quota.spend(root, bytes, change, cannotWait);
  }

  #freedBy(stats: fs.Stats): number {
    if (![...this.#openInodes.values()].includes(stats.ino)) return costOf(stats);
    this.#mayHoldDeleted = true;
    return 0;
  }

  /** Without the clock, the time of any file that the code could have written is hidden, as it would tell the date. */
  #describe(path: string, { mode, size, ino, mtimeMs }: fs.Stats): FileStatus {
    const hidden = !this.#clock && (this.changes !== undefined || mtimeMs >= performance.timeOrigin);
    const inode = this.#folder.holdsCopies ? inodeOfPath(path) : ino;
    return { mode, size, inode, modifiedMs: hidden ? FIXED_EPOCH_MS : Math.floor(mtimeMs) };
  }

  /** The real path of something that exists. */
  #resolve(path: string): string {
    const known = this.#realPaths?.get(path);
    if (known) return known;
    const { root } = this.#folder;
    if (!isPossible(path)) throw errnoError("ENOENT");
    if (this.#toMake) fs.mkdirSync(hostPath(this.#toMake), { recursive: true });
    this.#toMake = undefined;
    const real = realPath(join(root, path));
    if (real !== root && !real.startsWith(root.endsWith(sep) ? root : root + sep)) throw errnoError("ENOENT");
    if (real.slice(root.length).split(sep).some(isSessionFolder)) throw errnoError("ENOENT");
    this.#realPaths?.set(path, real);
    return real;
  }

  /** Resolves all of a path but its last name, which need not exist and is not followed if it is a link. */
  #resolveName(path: string): string {
    if (!isPossible(path)) throw errnoError("EINVAL");
    const name = basename(path);
    if (isSessionFolder(name)) throw errnoError("ENOENT");
    if (path === "/") return this.#resolve(path);
    const folder = this.#resolve(dirname(path));
    return folder.endsWith(sep) ? folder + name : folder + sep + name;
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

/** Windows must never be shown a path that it would read as another path, a stream or a device. */
function isPossible(path: string): boolean {
  return sep === "/" || isPlainOnWindows(path);
}

import { posix } from "node:path";
import { encodeFileName } from "../../values/file-name.js";
import { isWithin } from "../grants/mount-paths.js";
import { PagedBytes } from "../memory/paged-bytes.js";
import { sharedPager } from "../memory/pager.js";
import { PAGE_BYTES } from "../memory/swap-file.js";
import { ENTRY_BYTES } from "./disk-quota.js";
import { errnoError } from "./errno.js";
import { FILE_TYPE, FIXED_EPOCH_MS, type FileStatus, type FolderEntry, OPEN } from "./requests.js";
import { isFolder, type KnownFile, type OpenFile, type Volume, type VolumeChanges } from "./volume.js";

export interface MemoryNode {
  mode: number;
  modifiedMs: number;
  data: PagedBytes;
  readonly entries: Map<string, number>;
  /** False once it is deleted, when only a descriptor keeps it. */
  linked: boolean;
}

/** The contents of a session's `/tmp`, as plain data. */
export interface MemoryTree {
  readonly nodes: ReadonlyMap<number, Readonly<MemoryNode>>;
  readonly nextInode: number;
  readonly usedBytes: number;
}

export const ROOT = 1;
/** The contents of every folder and new file. It is never written to. */
export const NO_DATA: PagedBytes = new PagedBytes();
/** Only the contents of files can move to disk, so their number needs a bound of its own. */
const MAX_NODES = 10_000;
/** A larger limit than this allows more files in proportion. */
const MAX_NODES_BYTES = 256 * 2 ** 20;
const FOLDER_MODE = FILE_TYPE.folder | 0o755;

function emptyNode(mode: number, modifiedMs: number): MemoryNode {
  return { mode, modifiedMs, data: NO_DATA, entries: new Map(), linked: true };
}

export const EMPTY_TREE: MemoryTree = {
  nodes: new Map([[ROOT, emptyNode(FOLDER_MODE, FIXED_EPOCH_MS)]]),
  nextInode: ROOT + 1,
  usedBytes: 0,
};

/** One call's view of a tree. It copies what it changes, so the tree that it began with is there to roll back to. */
export class MemoryVolume implements Volume, VolumeChanges {
  readonly changes: VolumeChanges = this;
  readonly #before: MemoryTree;
  readonly #changed = new Map<number, MemoryNode | undefined>();
  /** The contents that this call has copied, and so may change. */
  readonly #ownData = new WeakSet<PagedBytes>();
  readonly #limit: number;
  readonly #now: () => number;
  readonly #isOpen: (inode: number) => boolean;
  #nextInode: number;
  #usedBytes: number;
  #nodeCount: number;

  constructor(tree: MemoryTree, limit: number, clock: boolean, isOpen: (inode: number) => boolean) {
    this.#before = tree;
    this.#limit = limit;
    this.#now = clock ? Date.now : () => FIXED_EPOCH_MS;
    this.#isOpen = isOpen;
    this.#nextInode = tree.nextInode;
    this.#usedBytes = tree.usedBytes;
    this.#nodeCount = tree.nodes.size;
  }

  tree(): MemoryTree {
    if (this.#changed.size === 0) return this.#before;
    const nodes = new Map(this.#before.nodes);
    for (const [inode, node] of this.#changed) node ? nodes.set(inode, node) : nodes.delete(inode);
    return { nodes, nextInode: this.#nextInode, usedBytes: this.#usedBytes };
  }

  status(path: string): FileStatus {
    return this.#describe(this.#find(path));
  }

  list(path: string): FolderEntry[] {
    return [...this.#folder(this.#find(path)).entries].map(([name, inode]) => [name, this.#node(inode).mode]);
  }

  readLink(path: string): string {
    this.#find(path);
    throw errnoError("EINVAL");
  }

  open(path: string, flags: number, known?: KnownFile): OpenFile {
    const creates = flags & OPEN.create && (flags & OPEN.exclusive || this.#lookUp(path) === undefined);
    const inode = known?.inode ?? (creates ? this.#create(path, FILE_TYPE.file | 0o644) : this.#find(path));
    return {
      status: () => this.#describe(inode),
      read: (position, length) => this.#node(inode).data.read(position, length),
      write: (position, bytes) => {
        const size = Math.max(this.#node(inode).data.size, position + bytes.length);
        if (sharedPager.isFull && size > PAGE_BYTES) throw errnoError("ENOSPC");
        this.#resize(inode, size).write(position, bytes);
        return bytes.length;
      },
      truncate: (size) => void this.#resize(inode, size),
      close: () => this.#dropIfUnused(inode),
    };
  }

  makeFolder(path: string): void {
    this.#create(path, FOLDER_MODE);
  }

  remove(path: string, folder: boolean): void {
    const inode = this.#find(path);
    const node = this.#node(inode);
    if (isFolder(node) !== folder) throw errnoError(folder ? "ENOTDIR" : "EISDIR");
    if (node.entries.size > 0) throw errnoError("ENOTEMPTY");
    this.#entriesAround(path).delete(posix.basename(path));
    this.#edit(inode).linked = false;
    this.#dropIfUnused(inode);
  }

  rename(path: string, to: string): void {
    const inode = this.#find(path);
    if (path === to) return;
    if (isWithin(path, to)) throw errnoError("EINVAL");
    if (this.#lookUp(to) !== undefined) this.remove(to, isFolder(this.#node(inode)));
    this.#entriesAround(to).set(posix.basename(to), inode);
    this.#entriesAround(path).delete(posix.basename(path));
  }

  setMode(path: string, mode: number): void {
    const node = this.#edit(this.#find(path));
    node.mode = (node.mode & FILE_TYPE.mask) | (mode & 0o777);
  }

  setModified(path: string, timeMs: number): void {
    this.#edit(this.#find(path)).modifiedMs = timeMs;
  }

  #create(path: string, mode: number): number {
    if (this.#lookUp(path) !== undefined) throw errnoError("EEXIST");
    if (this.#nodeCount > MAX_NODES * Math.max(1, this.#limit / MAX_NODES_BYTES)) throw errnoError("ENOSPC");
    this.#spend(ENTRY_BYTES);
    this.#nodeCount++;
    const inode = this.#nextInode++;
    this.#changed.set(inode, emptyNode(mode, this.#now()));
    this.#entriesAround(path).set(posix.basename(path), inode);
    return inode;
  }

  /** Gives the file's contents, which may then be written to. */
  #resize(inode: number, size: number): PagedBytes {
    this.#spend(size - this.#node(inode).data.size);
    const node = this.#edit(inode);
    if (!this.#ownData.has(node.data)) node.data = node.data.copy();
    this.#ownData.add(node.data);
    node.data.resize(size);
    node.modifiedMs = this.#now();
    return node.data;
  }

  #dropIfUnused(inode: number): void {
    const { linked, data } = this.#node(inode);
    if (linked || this.#isOpen(inode)) return;
    this.#spend(-ENTRY_BYTES - data.size);
    this.#nodeCount--;
    if (this.#before.nodes.has(inode)) this.#changed.set(inode, undefined);
    else this.#changed.delete(inode);
  }

  #spend(bytes: number): void {
    if (bytes > 0 && this.#usedBytes + bytes > this.#limit) throw errnoError("ENOSPC");
    this.#usedBytes += bytes;
  }

  #describe(inode: number): FileStatus {
    const { mode, data, modifiedMs } = this.#node(inode);
    return { mode, size: data.size, modifiedMs, inode };
  }

  /** Throws unless the path's folder exists. */
  #lookUp(path: string): number | undefined {
    if (path === "/") return ROOT;
    const name = posix.basename(path);
    if (encodeFileName(name).length > 255) throw errnoError("ENAMETOOLONG");
    return this.#folder(this.#find(posix.dirname(path))).entries.get(name);
  }

  #find(path: string): number {
    const inode = this.#lookUp(path);
    if (inode === undefined) throw errnoError("ENOENT");
    return inode;
  }

  #entriesAround(path: string): Map<string, number> {
    return this.#edit(this.#find(posix.dirname(path))).entries;
  }

  #folder(inode: number): Readonly<MemoryNode> {
    const node = this.#node(inode);
    if (!isFolder(node)) throw errnoError("ENOTDIR");
    return node;
  }

  #node(inode: number): Readonly<MemoryNode> {
    const node = this.#changed.has(inode) ? this.#changed.get(inode) : this.#before.nodes.get(inode);
    if (!node) throw errnoError("ENOENT");
    return node;
  }

  #edit(inode: number): MemoryNode {
    const before = this.#node(inode);
    const node = this.#changed.get(inode) ?? { ...before, entries: new Map(before.entries) };
    this.#changed.set(inode, node);
    return node;
  }
}

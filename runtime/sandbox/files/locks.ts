// Node cannot take the system's locks, so these hold among the calls of this process. An idle session holds none, or it
// could stop the others for ever. It takes its locks up again in its next call, if the file's stamp is as it left it.
// Whoever gets an exclusive lock changes that stamp, since what a lock guards may lie in other files.

import { posix } from "node:path";
import { setTimeout } from "node:timers/promises";
import { unlessFailing } from "../../values/unless-failing.js";
import { isWithin, TMP } from "../grants/mount-paths.js";
import type { Description, Descriptors } from "./descriptors.js";
import { errnoError } from "./errno.js";
import { LOCK, LOCK_BYTE, OPEN } from "./requests.js";
import { opensForWriting } from "./volume.js";

/** The most ranges that one session may lock in one file. */
const MAX_RANGES = 256;
/** Longer than a tick of the clock that stamps files. */
const TICK_MS = 20;

/** The bytes from `start` up to `end`, and one of `LOCK`. */
export interface LockedRange {
  readonly start: number;
  readonly end: number;
  readonly type: number;
}

/** What one owner has locked in a file, as plain data. */
export interface KeptLocks {
  readonly fd: number;
  readonly ranges: readonly LockedRange[];
  /** The file's stamp when the call ended. It is empty once the locks are lost. */
  readonly stamp: string;
}

/** As on Linux, a `flock` belongs to an open file. Any other lock is the session's, and goes by the file's inode. */
type Owner = Description | number;

interface Holding {
  /** It is `undefined` once the locks are lost. */
  readonly identity: string | undefined;
  ranges: readonly LockedRange[];
}

/** Locks also guard the files beside their own, such as SQLite's journal. */
interface LostLocks {
  readonly path: string;
  readonly folder: string;
  readonly openBeside: readonly Description[];
  readonly wasExclusive: boolean;
}

/** By the identity of a file. */
const HOLDINGS = new Map<string, Set<Holding>>();

/** One call's advisory locks on the host's files. */
export class Locks {
  /** The path of a file whose lost locks have made this call's request fail. */
  refusedFor: string | undefined;
  readonly #descriptors: Descriptors;
  readonly #holdings = new Map<Owner, Holding>();
  readonly #lost = new Map<Owner, LostLocks>();
  #kept: readonly KeptLocks[];

  constructor(descriptors: Descriptors, kept: readonly KeptLocks[] = []) {
    this.#descriptors = descriptors;
    this.#kept = kept;
  }

  /**
   * Locks that cannot be taken up again are lost. What they guarded is then refused, until their file is unlocked or
   * closed. It tells whether no exclusive lock has been lost since the last call.
   */
  takeUp(wasPaused: boolean): boolean {
    // All are looked at first, since taking one up changes the stamp that another was kept with.
    const found = this.#kept.map((kept) => ({ ...kept, identity: this.#identityIfFree(kept, wasPaused) }));
    this.#kept = [];
    let isWhole = true;
    for (const { fd, ranges, stamp, identity } of found) {
      const open = this.#descriptors.table.get(fd);
      // Nobody else can reach the copy of a deleted file.
      if (!open || !ranges[0] || !(isHosted(open) || open.original)) continue;
      const owner = isHosted(open) ? ownerOf(open, ranges[0]) : open;
      const isShared = !hasExclusive(ranges);
      // Taking one up changes the stamp too, so that an earlier image cannot take it up after this call has used it.
      if (identity && (isShared || this.#restamp(open))) this.#hold(owner, identity, ranges);
      else if (open.original && isShared && stamp) open.original = { ...open.original, isLocked: true };
      else {
        this.#lose(owner, open, ranges);
        if (stamp && !isShared) isWhole = false;
      }
    }
    return isWhole;
  }

  /** Waits, if any lock is held, until a further change to its file is sure to give another stamp. */
  async outlastTick(): Promise<void> {
    if (this.#holdings.size > this.#lost.size) await setTimeout(TICK_MS);
  }

  /** Lets the others have the files, and gives what the next call must take up. */
  putDown(): readonly KeptLocks[] {
    for (const [owner, { identity, ranges }] of this.#holdings) {
      const [fd, open] = this.#descriptorOf(owner) ?? [];
      const stamp = (open && identity && unlessFailing(() => this.#descriptors.file(open).stamp?.())) || "";
      if (fd !== undefined) this.#kept = [...this.#kept, { fd, ranges, stamp }];
      this.#drop(owner);
    }
    return this.#kept;
  }

  /** It throws for a file that lost locks were guarding, since others may have changed it. */
  checkUse(open: Description): void {
    for (const [owner, lost] of this.#lost) {
      if (lost.openBeside.includes(open) || belongsTo(owner, open)) this.#refuse(lost);
    }
  }

  /** It throws as the other checks do, and for a file whose buffer may hold what was written under a lost lock. */
  checkWrite(open: Description): void {
    if (open.lostLock) this.#refuse({ path: open.lostLock });
    this.checkUse(open);
    this.checkChange(open.path);
  }

  /** It throws within the folder of an exclusive lock that is lost, since the code believes that it is alone there. */
  checkChange(path: string): void {
    for (const lost of this.#lost.values()) if (lost.wasExclusive && isWithin(lost.folder, path)) this.#refuse(lost);
  }

  /** Gives the type of another owner's lock that is in the way. If there is none, it sets this one, unless it `onlyAsks`. */
  set(open: Description, range: LockedRange, onlyAsks: boolean): number {
    if (!isHosted(open)) return LOCK.none;
    const owner = ownerOf(open, range);
    let holding = this.#holdings.get(owner);
    if (range.type !== LOCK.none) {
      this.checkUse(open);
      const file = this.#descriptors.file(open);
      const identity = holding?.identity ?? (file.stamp && file.identity?.());
      const conflict = identity ? conflictWith(range, identity, holding) : LOCK.none;
      if (!identity || conflict !== LOCK.none || onlyAsks) return conflict;
      holding ??= this.#hold(owner, identity, []);
      if (range.type === LOCK.exclusive && !hasExclusive(holding.ranges)) this.#restamp(open);
    }
    if (!holding || onlyAsks) return LOCK.none;
    const ranges = withRange(holding.ranges, range);
    if (ranges.length > MAX_RANGES) throw errnoError("ENOLCK");
    holding.ranges = ranges;
    if (ranges.length === 0) this.#drop(owner);
    return LOCK.none;
  }

  /** An owner's locks end with its last descriptor. */
  afterClosing(): void {
    for (const owner of this.#holdings.keys()) if (!this.#descriptorOf(owner)) this.#drop(owner);
  }

  #identityIfFree({ fd, ranges, stamp }: KeptLocks, wasPaused: boolean): string | undefined {
    const open = this.#descriptors.table.get(fd);
    const file = open && unlessFailing(() => this.#descriptors.file(open));
    if (!open || !file?.stamp || !stamp) return undefined;
    // After a pause, a reader's file has been checked by its contents, which also holds on another machine.
    const isChecked = wasPaused && !opensForWriting(open.flags) && !hasExclusive(ranges);
    const identity = isChecked || file.stamp() === stamp ? file.identity?.() : undefined;
    return identity && ranges.every((range) => conflictWith(range, identity) === LOCK.none) ? identity : undefined;
  }

  /** It tells whether it could. */
  #restamp(open: Description): boolean {
    try {
      this.#descriptors.file(open).restamp?.();
      return true;
    } catch {
      return false;
    }
  }

  #descriptorOf(owner: Owner): [fd: number, open: Description] | undefined {
    return [...this.#descriptors.table].find(([, open]) => belongsTo(owner, open));
  }

  #hold(owner: Owner, identity: string | undefined, ranges: readonly LockedRange[]): Holding {
    const holding = { identity, ranges };
    this.#holdings.set(owner, holding);
    if (identity) HOLDINGS.set(identity, (HOLDINGS.get(identity) ?? new Set<Holding>()).add(holding));
    return holding;
  }

  #lose(owner: Owner, locked: Description, ranges: readonly LockedRange[]): void {
    const { path } = locked.original ?? locked;
    const folder = locked.folder ? path : posix.dirname(path);
    const openBeside = [...this.#descriptors.table.values()].filter((open) => posix.dirname(open.path) === folder);
    this.#hold(owner, undefined, ranges);
    this.#lost.set(owner, { path, folder, openBeside, wasExclusive: hasExclusive(ranges) });
  }

  #refuse({ path }: Pick<LostLocks, "path">): never {
    this.refusedFor = path;
    throw errnoError("ESTALE");
  }

  /** A file that appends overwrites nothing, and so is spared. */
  #spoilWriters({ path, folder }: LostLocks): void {
    for (const open of this.#descriptors.table.values()) {
      const overwrites = opensForWriting(open.flags) && !(open.flags & OPEN.append);
      if (overwrites && isWithin(folder, open.path)) open.lostLock = path;
    }
  }

  #drop(owner: Owner): void {
    const [holding, lost] = [this.#holdings.get(owner), this.#lost.get(owner)];
    if (lost?.wasExclusive) this.#spoilWriters(lost);
    this.#holdings.delete(owner);
    this.#lost.delete(owner);
    if (!holding?.identity) return;
    const all = HOLDINGS.get(holding.identity);
    all?.delete(holding);
    if (all?.size === 0) HOLDINGS.delete(holding.identity);
  }
}

/** The inodes of /tmp are numbered apart. */
function isHosted({ path }: Description): boolean {
  return !isWithin(TMP, path);
}

function ownerOf(open: Description, { start }: LockedRange): Owner {
  return start === LOCK_BYTE.flock ? open : open.inode;
}

function belongsTo(owner: Owner, open: Description): boolean {
  return open === owner || (open.inode === owner && isHosted(open));
}

function hasExclusive(ranges: readonly LockedRange[]): boolean {
  return ranges.some(({ type }) => type === LOCK.exclusive);
}

function conflictWith({ start, end, type }: LockedRange, identity: string, own?: Holding): number {
  const others = [...(HOLDINGS.get(identity) ?? [])].flatMap((holding) => (holding === own ? [] : holding.ranges));
  const overlapping = others.filter((other) => other.start < end && start < other.end);
  if (hasExclusive(overlapping)) return LOCK.exclusive;
  return type === LOCK.exclusive && overlapping.length > 0 ? LOCK.shared : LOCK.none;
}

function withRange(ranges: readonly LockedRange[], range: LockedRange): LockedRange[] {
  const around = ranges.flatMap((old) => [
    { ...old, end: Math.min(old.end, range.start) },
    { ...old, start: Math.max(old.start, range.end) },
  ]);
  return [...around, range].filter(({ start, end, type }) => start < end && type !== LOCK.none);
}

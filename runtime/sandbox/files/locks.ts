// Node cannot take the system's locks, so these hold among the calls of this process. An idle session holds none, or it
// could stop the others for ever. It takes its locks up again in its next call, if nobody has changed the file since.

import { posix } from "node:path";
import { unlessFailing } from "../../values/unless-failing.js";
import { isWithin, TMP } from "../grants/mount-paths.js";
import type { Description, Descriptors } from "./descriptors.js";
import { errnoError } from "./errno.js";
import { LOCK } from "./requests.js";

/** The most ranges that one session may lock in one file. */
const MAX_RANGES = 256;

/** The bytes from `start` up to `end`, and one of `LOCK`. */
export interface LockedRange {
  readonly start: number;
  readonly end: number;
  readonly type: number;
}

/** What a session has locked in one file, as plain data. */
export interface KeptLocks {
  readonly inode: number;
  readonly ranges: readonly LockedRange[];
  /** The file's stamp when the call ended. It is empty once the locks are lost. */
  readonly stamp: string;
}

interface Holding {
  /** It is `undefined` once the locks are lost. */
  readonly identity: string | undefined;
  ranges: readonly LockedRange[];
  /** Once they are lost: all that was open in the file's folder, since locks also guard such files as SQLite's log. */
  guarded?: readonly Description[] | undefined;
}

/** By the identity of a file. */
const HOLDINGS = new Map<string, Set<Holding>>();

/** One call's advisory locks on the host's files. As in POSIX, they belong to the session and not to a descriptor. */
export class Locks {
  readonly #descriptors: Descriptors;
  /** By inode. */
  readonly #holdings = new Map<number, Holding>();
  #kept: readonly KeptLocks[];

  constructor(descriptors: Descriptors, kept: readonly KeptLocks[] = []) {
    this.#descriptors = descriptors;
    this.#kept = kept;
  }

  /** Locks that cannot be taken up again are lost. What they guarded is then refused, until their file is unlocked or closed. */
  takeUp(): void {
    for (const { inode, ranges, stamp } of this.#kept) {
      const open = this.#descriptionOf(inode);
      if (!open) continue;
      const file = unlessFailing(() => this.#descriptors.file(open));
      const identity = file?.stamp?.() === stamp ? file.identity?.() : undefined;
      const isFree = identity && ranges.every((range) => conflictWith(range, identity) === LOCK.none);
      const guarded = isFree ? undefined : this.#openBeside(open);
      Object.assign(this.#hold(inode, isFree ? identity : undefined), { ranges, guarded });
    }
    this.#kept = [];
  }

  /** Lets the others have the files, and gives what the next call must take up. */
  putDown(): readonly KeptLocks[] {
    for (const [inode, { identity, ranges }] of this.#holdings) {
      const open = this.#descriptionOf(inode);
      const stamp = (open && identity && unlessFailing(() => this.#descriptors.file(open).stamp?.())) || "";
      this.#kept = [...this.#kept, { inode, ranges, stamp }];
      this.#drop(inode);
    }
    return this.#kept;
  }

  /** It throws for a file that lost locks were guarding, since others may have changed it. */
  check(open: Description): void {
    for (const [inode, { guarded }] of this.#holdings) {
      if (guarded && (guarded.includes(open) || (open.inode === inode && isHosted(open)))) throw errnoError("ESTALE");
    }
  }

  /** Gives the type of another session's lock that is in the way. If there is none, it sets this one, unless it `onlyAsks`. */
  set(open: Description, range: LockedRange, onlyAsks: boolean): number {
    if (!isHosted(open)) return LOCK.none;
    let holding = this.#holdings.get(open.inode);
    if (range.type !== LOCK.none) {
      this.check(open);
      const file = this.#descriptors.file(open);
      const identity = holding?.identity ?? (file.stamp && file.identity?.());
      const conflict = identity ? conflictWith(range, identity, holding) : LOCK.none;
      if (!identity || conflict !== LOCK.none || onlyAsks) return conflict;
      holding ??= this.#hold(open.inode, identity);
    }
    if (!holding || onlyAsks) return LOCK.none;
    const ranges = withRange(holding.ranges, range);
    if (ranges.length > MAX_RANGES) throw errnoError("ENOLCK");
    holding.ranges = ranges;
    if (ranges.length === 0) this.#drop(open.inode);
    return LOCK.none;
  }

  /** A file's locks end with its last descriptor. */
  afterClosing({ inode }: Description): void {
    if (this.#holdings.has(inode) && !this.#descriptionOf(inode)) this.#drop(inode);
  }

  #descriptionOf(inode: number): Description | undefined {
    return [...this.#descriptors.table.values()].find((open) => open.inode === inode && isHosted(open));
  }

  #openBeside({ path }: Description): Description[] {
    return [...this.#descriptors.table.values()].filter((open) => posix.dirname(open.path) === posix.dirname(path));
  }

  #hold(inode: number, identity: string | undefined): Holding {
    const holding = { identity, ranges: [] };
    this.#holdings.set(inode, holding);
    if (identity) HOLDINGS.set(identity, (HOLDINGS.get(identity) ?? new Set<Holding>()).add(holding));
    return holding;
  }

  #drop(inode: number): void {
    const holding = this.#holdings.get(inode);
    this.#holdings.delete(inode);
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

function conflictWith({ start, end, type }: LockedRange, identity: string, own?: Holding): number {
  const others = [...(HOLDINGS.get(identity) ?? [])].flatMap((holding) => (holding === own ? [] : holding.ranges));
  const overlapping = others.filter((other) => other.start < end && start < other.end);
  if (overlapping.some((other) => other.type === LOCK.exclusive)) return LOCK.exclusive;
  return type === LOCK.exclusive && overlapping.length > 0 ? LOCK.shared : LOCK.none;
}

function withRange(ranges: readonly LockedRange[], range: LockedRange): LockedRange[] {
  const around = ranges.flatMap((old) => [
    { ...old, end: Math.min(old.end, range.start) },
    { ...old, start: Math.max(old.start, range.end) },
  ]);
  return [...around, range].filter(({ start, end, type }) => start < end && type !== LOCK.none);
}

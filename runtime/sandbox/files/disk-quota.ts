import { errnoError } from "./errno.js";
import { costOf, measureFolder } from "./folder-size.js";
import { statsOfOpen } from "./host-stats.js";

export { ENTRY_BYTES } from "./folder-size.js";

/** The longest that one request measures folders before it lets the event loop turn. */
const SLICE_MS = 4;
/** Within a call, a count is trusted for this many times as long as it took, which bounds the share spent counting. */
const TRUST_FACTOR = 50;

/**
 * Bounds what one session keeps in its read-write mounts. Its own folders count at their real size, whoever wrote to
 * them. A shared folder holds the work of others too, so it counts as what the session has added to it, and never as
 * more than it holds. Folders are measured only for a change that needs room.
 */
export class DiskQuota {
  /** The root of each host descriptor that is open. A deleted file takes up room until it is closed. */
  readonly openFiles = new Map<number, string>();
  readonly #limit: number;
  readonly #ownFolders: readonly string[];
  /** The bytes that count, by each folder's root. */
  readonly #counted = new Map<string, number>();
  #counting: Generator<void, void> | undefined;
  #trustedUntilMs = 0;

  constructor(limit: number, ownFolders: readonly string[]) {
    this.#limit = limit;
    this.#ownFolders = ownFolders;
  }

  /**
   * Runs a change that adds `bytes` below `root`, if they fit. A negative count frees room. While the folders are
   * being measured it throws EAGAIN and changes nothing, and each new attempt measures a little more. A change that
   * `cannotWait` goes by the last count.
   */
  spend<Result>(root: string, bytes: number, change: () => Result, cannotWait = false): Result {
    if (bytes > 0 && this.#limit < Number.POSITIVE_INFINITY) {
      if (!cannotWait) this.#countIfDue(bytes);
      if (!this.#fits(bytes)) throw errnoError("ENOSPC");
    }
    const result = change();
    this.#counted.set(root, Math.max(0, (this.#counted.get(root) ?? 0) + bytes));
    return result;
  }

  /** Anything may change the folders between two calls, so the next one counts again. */
  endCall(): void {
    this.#counting?.return();
    this.#counting = undefined;
    this.#trustedUntilMs = 0;
  }

  #fits(bytes: number): boolean {
    let total = bytes;
    for (const counted of this.#counted.values()) total += counted;
    return total <= this.#limit;
  }

  #countIfDue(wanted: number): void {
    if (performance.now() >= this.#trustedUntilMs || !this.#fits(wanted)) this.#counting ??= this.#count(wanted);
    if (this.#counting) this.#countForOneSlice(this.#counting);
  }

  #countForOneSlice(counting: Generator<void, void>): void {
    const endMs = performance.now() + SLICE_MS;
    this.#counting = undefined;
    while (!counting.next().done) {
      if (performance.now() < endMs) continue;
      this.#counting = counting;
      throw errnoError("EAGAIN");
    }
  }

  /** A shared folder may be huge, so it is measured only when the `wanted` bytes would otherwise be refused. */
  *#count(wanted: number): Generator<void, void> {
    const startMs = performance.now();
    for (const root of this.#ownFolders) {
      this.#counted.set(root, (yield* measureFolder(root)) + this.#deletedButOpen(root));
    }
    for (const [root, added] of this.#counted) {
      if (this.#ownFolders.includes(root) || this.#fits(wanted)) continue;
      this.#counted.set(root, Math.min(added, (yield* measureFolder(root, added)) + this.#deletedButOpen(root)));
    }
    const endMs = performance.now();
    this.#trustedUntilMs = endMs + TRUST_FACTOR * (endMs - startMs);
  }

  #deletedButOpen(root: string): number {
    const files = [...this.openFiles].flatMap(([fd, its]) => (its === root ? statsOfOpen(fd) : []));
    const costs = new Map(files.filter(({ nlink }) => nlink === 0).map((stats) => [stats.ino, costOf(stats)]));
    return [...costs.values()].reduce((total, cost) => total + cost, 0);
  }
}

import type { UserKey } from "../../core/store.js";

const NESTED = "nested ";

/**
 * Whose turn a call takes. `depth` counts the running calls that wait for this one. Queuing behind them would
 * deadlock, so a nested call takes turns under another name, for which there is always one place.
 */
export function queueUser({ appName, userId }: UserKey, depth = 0): string {
  const user = JSON.stringify([appName, userId]);
  return depth === 0 ? user : `${NESTED}${depth} ${user}`;
}

/**
 * Decides whose call runs next. The user with the fewest running calls goes first, and equals take turns.
 * Anyone may fill `sharedPlaces`. As many again are kept for users who run little, so that no user can shut them out.
 */
export class FairQueue<Waiter extends { readonly user: string }> {
  readonly #sharedPlaces: number;
  /** The user who was served longest ago comes first. */
  readonly #lines = new Map<string, Set<Waiter>>();
  readonly #running = new Map<string, number>();
  #allRunning = 0;

  constructor(sharedPlaces: number) {
    this.#sharedPlaces = sharedPlaces;
  }

  get isEmpty(): boolean {
    return this.#lines.size === 0;
  }

  add(waiter: Waiter): void {
    this.#lines.set(waiter.user, (this.#lines.get(waiter.user) ?? new Set<Waiter>()).add(waiter));
  }

  delete(waiter: Waiter): void {
    if (this.#lines.get(waiter.user)?.delete(waiter)) this.sendToBack(waiter.user);
  }

  /** Puts the user behind all the others who wait. */
  sendToBack(user: string): void {
    const line = this.#lines.get(user);
    this.#lines.delete(user);
    if (line?.size) this.#lines.set(user, line);
  }

  isRunning(user: string): boolean {
    return this.#running.has(user);
  }

  mayStart(user: string): boolean {
    return this.#allRunning < this.#placesFor(user, this.#running.get(user) ?? 0);
  }

  started(user: string): void {
    this.#count(user, 1);
  }

  ended(user: string): void {
    this.#count(user, -1);
  }

  /** Starts every waiter that may start. */
  admit(start: (waiter: Waiter) => void): void {
    for (const waiter of this.next()) {
      this.delete(waiter);
      this.started(waiter.user);
      start(waiter);
    }
  }

  /** The waiters that may start, in order, supposing that each one does. They may be deleted along the way. */
  *next(): Generator<Waiter> {
    const running = new Map(this.#running);
    const unseen = new Map<string, Iterator<Waiter, undefined>>();
    for (let allRunning = this.#allRunning; ; ) {
      const user = this.#leastRunning(running);
      if (user === undefined) return;
      const count = running.get(user) ?? 0;
      if (allRunning >= this.#placesFor(user, count)) return;
      const line = unseen.get(user) ?? this.#lines.get(user)?.values();
      const waiter = line?.next().value;
      // A user with no more waiters is passed over from here on.
      running.set(user, waiter ? count + 1 : Number.POSITIVE_INFINITY);
      if (!line || !waiter) continue;
      unseen.set(user, line);
      allRunning++;
      yield waiter;
    }
  }

  #leastRunning(running: ReadonlyMap<string, number>): string | undefined {
    let least: string | undefined;
    let leastCount = Number.POSITIVE_INFINITY;
    for (const user of this.#lines.keys()) {
      const count = running.get(user) ?? 0;
      if (count === 0 && user.startsWith(NESTED)) return user;
      if (count < leastCount) [least, leastCount] = [user, count];
    }
    return least;
  }

  /** How many calls may run in all, for a user with this many to start another. */
  #placesFor(user: string, running: number): number {
    if (running === 0) return user.startsWith(NESTED) ? Number.POSITIVE_INFINITY : 2 * this.#sharedPlaces;
    return running < this.#sharedPlaces / 4 ? 1.5 * this.#sharedPlaces : this.#sharedPlaces;
  }

  #count(user: string, change: 1 | -1): void {
    const count = (this.#running.get(user) ?? 0) + change;
    if (count > 0) this.#running.set(user, count);
    else this.#running.delete(user);
    this.#allRunning += change;
  }
}

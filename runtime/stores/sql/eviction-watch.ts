import { Claim, type ClaimQueues } from "../claims.js";
import type { Database } from "./database.js";

const WATCH_EVERY_MS = 500;
const SESSIONS_PER_READ = 50;

const PLACES = Array.from({ length: SESSIONS_PER_READ }, (_, index) => index);
const READ = `SELECT key, epoch, lease FROM adk_gen_sessions WHERE key IN (${PLACES.map((index) => `$${index + 1}`)})`;

export class LeaseClaim extends Claim {
  /** The session's epoch as this claim found it. An eviction replaces the epoch, and a deletion removes it. */
  epoch: string | undefined;
  /** The token of its lease, once it has one. */
  token: string | undefined;
}

/** Tells this process's claims of evictions by other processes. It reads on a timer, so a turn waits for nothing. */
export class EvictionWatch {
  readonly #database: Database;
  readonly #queues: ClaimQueues<LeaseClaim>;
  #timer: NodeJS.Timeout | undefined;

  constructor(database: Database, queues: ClaimQueues<LeaseClaim>) {
    this.#database = database;
    this.#queues = queues;
  }

  /** Watches until no claim is left. */
  start(): void {
    this.#timer ??= setTimeout(() => this.#tick(), WATCH_EVERY_MS).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async #tick(): Promise<void> {
    const hashes = [...this.#queues.bySession.keys()];
    // A read that fails is made again at the next tick.
    while (hashes.length > 0) await this.#check(hashes.splice(0, SESSIONS_PER_READ)).catch(() => {});
    if (this.#queues.bySession.size > 0) this.#timer?.refresh();
    else this.stop();
  }

  async #check(hashes: readonly string[]): Promise<void> {
    // What a claim learns during the read may be newer than the rows, so it is compared as it was before.
    const watched = hashes.flatMap((hash) =>
      [...(this.#queues.bySession.get(hash) ?? [])].map((claim) => ({ hash, claim, before: { ...claim } })),
    );
    const rows = await this.#database.read<{ key: string; epoch: string; lease: string | null }>([
      READ,
      ...PLACES.map((index) => hashes[index] ?? null),
    ]);
    for (const { hash, claim, before } of watched.reverse()) {
      const row = rows.find(({ key }) => key === hash);
      if (before.epoch === undefined || claim.epoch === undefined || row?.epoch === before.epoch) continue;
      claim.evict();
      // A holder that has lost its lease may never release, and must not keep this process's queue waiting.
      if (before.token !== undefined && row?.lease !== before.token) claim.release();
    }
  }
}

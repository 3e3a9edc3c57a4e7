import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type SessionKey, sessionKeyText } from "../../core/store.js";
import { ClaimQueues, EVICTION_GRACE_MS, type OpenOptions } from "../claims.js";
import type { Database } from "./database.js";
import { EvictionWatch, LeaseClaim } from "./eviction-watch.js";
import { sessionHash, userHash } from "./keys.js";
import type { Lease } from "./lease.js";
import { FORMAT_VERSION } from "./migrations.js";

const LONGEST_POLL_MS = 200;
const RELEASE_RETRY_MS = 1000;

interface SessionRow extends Pick<Lease, "id" | "incarnation"> {
  readonly epoch: string;
  readonly lease: string | null;
}

const ROW = "id, incarnation, epoch, lease";
const CREATE_OR_TAKE = `
  INSERT INTO adk_gen_sessions (key, lease, user_key, ids, incarnation, epoch, updated, format)
  VALUES ($1, $2, $4, $5, $6, $6, $7, ${FORMAT_VERSION})
  ON CONFLICT (key) DO UPDATE SET lease = $2 WHERE adk_gen_sessions.lease IS NULL OR adk_gen_sessions.lease = $3
  RETURNING ${ROW}`;
const TAKE = `UPDATE adk_gen_sessions SET lease = $2 WHERE key = $1 AND (lease IS NULL OR lease = $3) AND epoch = $4
  RETURNING ${ROW}`;
const EVICT = "UPDATE adk_gen_sessions SET epoch = $2 WHERE key = $1";
const RELEASE =
  "UPDATE adk_gen_sessions SET lease = NULL, updated = COALESCE($3, updated) WHERE id = $1 AND lease = $2";

/** Gives each session to one holder at a time, across processes. This process's claims queue before they ask. */
export class Leases {
  readonly #database: Database;
  readonly #queues = new ClaimQueues<LeaseClaim>();
  readonly #watch: EvictionWatch;
  #closed = false;

  constructor(database: Database) {
    this.#database = database;
    this.#watch = new EvictionWatch(database, this.#queues);
  }

  async acquire(key: SessionKey, signal: AbortSignal, options: OpenOptions): Promise<Lease> {
    const hash = sessionHash(key);
    const claim = new LeaseClaim(options.onEvicted);
    const seizeAt = options.evict ? performance.now() + EVICTION_GRACE_MS : undefined;
    // A claim that has to queue notes which epoch it waits for. A failure here shows again when its turn comes.
    const noted = this.#queues.bySession.has(hash) && this.#noteEpoch(hash, claim).catch(() => {});
    this.#watch.start();
    try {
      for (;;) {
        await this.#queues.wait(hash, claim, signal, options.evict);
        await noted;
        const lease = await this.#poll(key, hash, claim, signal, seizeAt);
        if (lease) return lease;
      }
    } catch (error) {
      claim.release();
      throw error;
    }
  }

  close(): void {
    this.#closed = true;
    this.#watch.stop();
  }

  /**
   * Waits for a session that a living process holds, and takes over one whose holder has died. No clock is shared.
   * It resolves to `undefined` if a deletion in this process takes the claim's place in the queue meanwhile.
   */
  async #poll(
    key: SessionKey,
    hash: string,
    claim: LeaseClaim,
    signal: AbortSignal,
    seizeAt: number | undefined,
  ): Promise<Lease | undefined> {
    const database = this.#database;
    const fresh = randomUUID();
    let forfeit: string | null = null;
    for (let pollMs = 2; claim.isHeld; ) {
      signal.throwIfAborted();
      const presence = await database.presence();
      const token = `${presence} ${fresh}`;
      const take = [hash, token, forfeit];
      const [row] = await database.write<SessionRow>(
        [
          ...(seizeAt === undefined ? [] : [[EVICT, hash, randomUUID()] as const]),
          claim.epoch === undefined || seizeAt !== undefined
            ? [CREATE_OR_TAKE, ...take, userHash(key), sessionKeyText(key), fresh, Date.now() / 1000]
            : [TAKE, ...take, claim.epoch],
        ],
        "lease",
      );
      if (row) return this.#leaseOf(hash, claim, row, token, row.incarnation === fresh);

      const found = await this.#find(hash);
      if (!found || (claim.epoch ?? found.epoch) !== found.epoch) claim.evict();
      claim.epoch = found?.epoch;
      const holder = found?.lease?.split(" ")[0];
      const isOverdue = seizeAt !== undefined && performance.now() > seizeAt;
      // A lease in this process's name is one that it failed to release, or whose holder outlasted its grace.
      if (holder === undefined || holder === presence || isOverdue || !(await database.isPresent(holder))) {
        forfeit = found?.lease ?? null;
      } else {
        await sleep(pollMs, undefined, { signal }).catch(() => {});
        pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS);
      }
    }
    return undefined;
  }

  #leaseOf(hash: string, claim: LeaseClaim, row: SessionRow, token: string, isNew: boolean): Lease {
    claim.token = token;
    claim.epoch = row.epoch;
    for (const waiter of this.#queues.bySession.get(hash) ?? []) waiter.epoch ??= row.epoch;
    return {
      id: row.id,
      incarnation: row.incarnation,
      token,
      isNew,
      evictWaiters: () => this.#queues.evict(hash, claim),
      release: async (updated) => {
        claim.epoch = undefined;
        await this.#release(row.id, token, updated);
        claim.release();
      },
    };
  }

  /** While the database is out of reach it keeps trying, or other replicas would wait for ever. */
  async #release(id: Lease["id"], token: string, updated: number | null): Promise<void> {
    await this.#database.write([[RELEASE, id, token, updated]], "lease").catch(() => {
      if (!this.#closed) setTimeout(() => this.#release(id, token, updated), RELEASE_RETRY_MS).unref();
    });
  }

  async #noteEpoch(hash: string, claim: LeaseClaim): Promise<void> {
    const found = await this.#find(hash);
    claim.epoch ??= found?.epoch;
  }

  async #find(hash: string): Promise<SessionRow | undefined> {
    const [row] = await this.#database.read<SessionRow>([`SELECT ${ROW} FROM adk_gen_sessions WHERE key = $1`, hash]);
    return row;
  }
}

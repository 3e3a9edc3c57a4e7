import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type SessionKey, sessionKeyText } from "../../core/store.js";
import type { Database } from "./database.js";
import { sessionHash, userHash } from "./keys.js";

const LONGEST_POLL_MS = 200;
const RELEASE_RETRY_MS = 1000;

/** One run's hold on a session. Every write names the token, so a holder that was taken for dead can write no more. */
export interface Lease {
  readonly id: number | string;
  readonly token: string;
  readonly incarnation: string;
  readonly isNew: boolean;
}

const ACQUIRE = `
  INSERT INTO adk_gen_sessions (key, user_key, ids, incarnation, lease, updated) VALUES ($1, $2, $3, $4, $5, $6)
  ON CONFLICT (key) DO UPDATE SET lease = $5 WHERE adk_gen_sessions.lease IS NULL OR adk_gen_sessions.lease = $7
  RETURNING id, incarnation`;

/** Waits for a session that a living process holds, and takes over one whose holder has died. No clock is trusted. */
export async function acquireLease(database: Database, key: SessionKey, signal: AbortSignal): Promise<Lease> {
  const hash = sessionHash(key);
  const fresh = randomUUID();
  let abandoned: string | null = null;
  for (let pollMs = 2; ; ) {
    signal.throwIfAborted();
    const presence = await database.presence();
    const token = `${presence} ${fresh}`;
    const [row] = await database.write<Pick<Lease, "id" | "incarnation">>(
      [[ACQUIRE, hash, userHash(key), sessionKeyText(key), fresh, token, Date.now() / 1000, abandoned]],
      "lease",
    );
    if (row) return { ...row, token, isNew: row.incarnation === fresh };

    const [held] = await database.read<{ lease: string | null }>([
      "SELECT lease FROM adk_gen_sessions WHERE key = $1",
      hash,
    ]);
    const holder = held?.lease?.split(" ")[0];
    // This process's own runs queue before they get here, so a lease in its name is one that it failed to release.
    if (holder === undefined || holder === presence || !(await database.isPresent(holder))) {
      abandoned = held?.lease ?? null;
    } else {
      await sleep(pollMs, undefined, { signal }).catch(() => {});
      pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS);
    }
  }
}

/** Never rejects. While the database is out of reach it keeps trying, or other replicas would wait for ever. */
export async function releaseLease(
  database: Database,
  lease: Lease,
  updated: number | null,
  isClosed: () => boolean,
): Promise<void> {
  const release =
    "UPDATE adk_gen_sessions SET lease = NULL, updated = COALESCE($3, updated) WHERE id = $1 AND lease = $2";
  await database.write([[release, lease.id, lease.token, updated]], "lease").catch(() => {
    if (!isClosed()) setTimeout(releaseLease, RELEASE_RETRY_MS, database, lease, updated, isClosed).unref();
  });
}

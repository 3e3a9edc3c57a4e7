import type { Json } from "../../core/json.js";
import type { SessionKey, SessionSummary, Store } from "../../core/store.js";
import { setOwn } from "../../values/json.js";
import { Locks } from "../locks.js";
import { sqlArtifacts } from "./artifacts.js";
import { sqlBases } from "./bases.js";
import type { Database } from "./database.js";
import { purgeDeleted } from "./deletion.js";
import { readEvents } from "./events.js";
import { pausedCallHash, sessionHash, userHash } from "./keys.js";
import type { Lease } from "./lease.js";
import { Leases } from "./leases.js";
import { sqlMemory } from "./memory.js";
import { sqlRuns } from "./runs.js";
import { SqlSession } from "./session.js";
import { readSharedState } from "./state.js";

/** The store on either database. It first finishes any deletion that a crash cut short. */
export async function sqlStore(database: Database): Promise<Store> {
  await purgeDeleted(database).catch(async (error: unknown) => {
    await database.close();
    throw error;
  });
  const leases = new Leases(database);
  const locks = new Locks();
  let closing: Promise<void> | undefined;
  const find = async (key: SessionKey): Promise<Lease["id"] | undefined> =>
    (await database.read<Pick<Lease, "id">>(["SELECT id FROM adk_gen_sessions WHERE key = $1", sessionHash(key)]))[0]
      ?.id;

  return {
    file: database.file,
    artifacts: sqlArtifacts(database),
    memory: sqlMemory(database),
    runs: sqlRuns(database),
    bases: sqlBases(database),

    async openSession(key, signal, options = {}) {
      return new SqlSession(database, key, await leases.acquire(key, signal, options), locks);
    },
    async readSession(key) {
      const id = await find(key);
      if (id === undefined) return undefined;
      const events = await readEvents(database, id, 0);
      const [sharedState, idNow] = await Promise.all([readSharedState(database, key), find(key)]);
      // A session that was deleted during the read may have lost part of its log.
      return idNow === id ? { events, sharedState } : undefined;
    },
    hasSession: async (key) => (await find(key)) !== undefined,
    async listSessions(user, sessionId) {
      const [column, hash] =
        sessionId === undefined ? ["user_key", userHash(user)] : ["key", sessionHash({ ...user, sessionId })];
      const shared = await readSharedState(database, user);
      const rows = await database.read<{ ids: string; updated: number; entry: string | null }>([
        `SELECT ids, updated, entry FROM adk_gen_sessions s LEFT JOIN adk_gen_state ON owner = s.key
         WHERE s.${column} = $1 ORDER BY updated DESC`,
        hash,
      ]);
      const summaries = new Map<string, SessionSummary>();
      for (const { ids, updated, entry } of rows) {
        const summary = summaries.get(ids) ?? {
          sessionId: sessionIdIn(ids),
          lastUpdateTime: updated,
          state: { ...shared },
        };
        summaries.set(ids, summary);
        if (entry !== null) setOwn(summary.state, ...(JSON.parse(entry) as [string, Json]));
      }
      return [...summaries.values()];
    },
    async findPausedCall(user, callId) {
      const [row] = await database.read<{ ids: string }>([
        "SELECT ids FROM adk_gen_sessions WHERE id = (SELECT session FROM adk_gen_paused_calls WHERE key = $1)",
        pausedCallHash(user, callId),
      ]);
      return row && sessionIdIn(row.ids);
    },
    close() {
      leases.close();
      closing ??= database.close();
      return closing;
    },
  };
}

function sessionIdIn(keyText: string): string {
  return JSON.parse(keyText)[2];
}

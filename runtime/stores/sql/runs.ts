import type { Event } from "../../core/event.js";
import { type OpenRun, openRunAfter, type RunStore } from "../../core/store.js";
import type { Database, Statement, Value } from "./database.js";
import { readEventsByHash } from "./events.js";
import { sessionHash, userHash } from "./keys.js";
import type { Lease } from "./lease.js";

interface RunRow {
  readonly ids: string;
  /** The run's id, as JSON. */
  readonly run: string;
  readonly run_background: number;
  readonly run_queued: number;
  readonly run_cancelled: number;
  readonly lease: string | null;
}

const SELECT =
  "SELECT ids, run, run_background, run_queued, run_cancelled, lease FROM adk_gen_sessions WHERE run IS NOT NULL";
const SET =
  "UPDATE adk_gen_sessions SET run = $2, run_background = $3, run_queued = $4, run_cancelled = 0 WHERE id = $1";

/** Keeps a session's open run, in the transaction that appends these events. */
export function runStatements(session: Lease["id"], events: readonly Event[]): Statement[] {
  const run = events.map(openRunAfter).findLast((change) => change !== undefined);
  if (run === undefined) return [];
  return [[SET, session, run && JSON.stringify(run.runId), Number(run?.isBackground ?? 0), Number(run?.isQueued ?? 0)]];
}

export function sqlRuns(database: Database): RunStore {
  const rows = (condition: string, ...values: Value[]): Promise<RunRow[]> =>
    database.read<RunRow>([`${SELECT} ${condition}`, ...values]);
  return {
    find: async (key) => (await rows("AND key = $1", sessionHash(key))).map(runOf)[0],
    ofUser: async (user) => (await rows("AND user_key = $1", userHash(user))).map(runOf),
    async unattended(appName, withQueued) {
      const open = await rows(`${withQueued ? "" : "AND run_queued = 0"} ORDER BY updated`);
      const all = open.filter((row) => runOf(row).appName === appName);
      const holderOf = ({ lease }: RunRow): string | undefined => lease?.split(" ")[0];
      const living = new Set<string | undefined>();
      for (const holder of new Set(all.map(holderOf))) {
        if (holder === undefined) continue;
        if (holder === (await database.presence()) || (await database.isPresent(holder))) living.add(holder);
      }
      return all.filter((row) => !living.has(holderOf(row))).map(runOf);
    },
    async cancel(key) {
      const mark = "UPDATE adk_gen_sessions SET run_cancelled = 1 WHERE key = $1 AND run = $2";
      await database.write([[mark, sessionHash(key), JSON.stringify(key.runId)]]);
    },
    cancelled: async () => (await rows("AND run_cancelled = 1")).map(runOf),
    readEvents: (key, known) => readEventsByHash(database, sessionHash(key), known),
  };
}

function runOf(row: RunRow): OpenRun {
  const [appName, userId, sessionId] = JSON.parse(row.ids);
  const flags = {
    isBackground: row.run_background === 1,
    isQueued: row.run_queued === 1,
    isCancelled: row.run_cancelled === 1,
  };
  return { appName, userId, sessionId, runId: JSON.parse(row.run), ...flags };
}

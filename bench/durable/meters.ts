import { readFileSync } from "node:fs";
import type { Row } from "../report.js";
import type { Fleet } from "./fleet.js";

/** A total that only grows, so that the cost of some work is the difference between two readings. */
export interface Meter {
  readonly what: string;
  readonly unit: Row["unit"];
  read(): Promise<number>;
}

/** `metricsUrl` is that of Temporal's server. PostgreSQL must have loaded `pg_stat_statements`. */
export function metersOf({ observer, workers }: Fleet, metricsUrl: string): Meter[] {
  const select = (sql: string) => async (): Promise<number> =>
    Number((await observer.query({ text: `SELECT ${sql}`, rowMode: "array" })).rows[0]?.[0]);
  const tables = "sum(pg_total_relation_size(relid)) / 1000 FROM pg_stat_user_tables";
  return [
    { what: "SQL", unit: "statements", read: select("sum(calls) FROM pg_stat_statements") },
    { what: "tables and indexes", unit: "kB", read: select(tables) },
    { what: "write-ahead log", unit: "kB", read: select("(pg_current_wal_insert_lsn() - '0/0') / 1000") },
    { what: "Temporal", unit: "actions", read: () => temporalActions(metricsUrl) },
    {
      what: "PostgreSQL's CPU",
      unit: "ms",
      read: async () => cpuMsOf(await select("split_part(pg_read_file('postmaster.pid'), E'\\n', 1)")()),
    },
    {
      what: "the worker's CPU",
      unit: "ms",
      read: async () => sum(await Promise.all(workers.map((worker) => worker.measure()))),
    },
  ];
}

/** The server counts the requests that Temporal Cloud bills and limits. */
async function temporalActions(metricsUrl: string): Promise<number> {
  const metrics = await (await fetch(metricsUrl)).text();
  return sum([...metrics.matchAll(/^action\{.*namespace="default".*\} (\S+)$/gm)].map(([, count]) => Number(count)));
}

const MS_PER_TICK = 10;

/** The time of a process and its children, living and dead. */
function cpuMsOf(pid: number): number {
  try {
    const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11, 15) ?? [];
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    return MS_PER_TICK * sum(ticks.map(Number)) + sum(children.map(Number).map(cpuMsOf));
  } catch (error) {
    // The child has ended since it was listed.
    if (["ENOENT", "ESRCH"].includes(Object(error).code)) return 0;
    throw error;
  }
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

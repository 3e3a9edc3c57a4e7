import { equal } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { postgresStore, Runner } from "adk-gen";
import { temporalQueue } from "adk-gen/temporal";
import pg from "pg";
import { type Remote, startRemote } from "../measure.js";
import { slowAgent } from "./slow-agent.js";

const STARTS_AT_ONCE = 8;
const POLL_MS = 25;
const OPEN_RUNS = "SELECT 1 FROM adk_gen_sessions WHERE run IS NOT NULL LIMIT 1";

export interface FleetOptions {
  /** The addresses of PostgreSQL and Temporal. */
  readonly store: string;
  readonly temporal: string;
  readonly workers: number;
  readonly slots: number;
}

export interface Batch {
  readonly runs: number;
  readonly modelCalls: number;
  /** Whether this process reads each run's events as they come. */
  readonly isFollowed?: boolean;
}

/** Workers on a task queue of their own, each in its own process. This process starts their runs. */
export interface Fleet extends AsyncDisposable {
  /** Each measures the milliseconds of CPU that it has used. */
  readonly workers: readonly Remote<void>[];
  /** A connection whose statements `pg_stat_statements` does not count. */
  readonly observer: pg.Client;
  /** Resolves once every run has ended, to a function that checks their answers. */
  run(batch: Batch): Promise<() => Promise<void>>;
}

export async function startFleet({
  store: url,
  temporal: address,
  workers: count,
  slots,
}: FleetOptions): Promise<Fleet> {
  const taskQueue = randomUUID();
  const [store, queue] = [await postgresStore(url), await temporalQueue({ address, taskQueue })];
  const runner = new Runner({ appName: "bench", agent: slowAgent(), store, queue });
  const observer = new pg.Client({ connectionString: url, options: "-c pg_stat_statements.track=none" });
  await observer.connect();
  const workers: Remote<void>[] = [];
  while (workers.length < count) workers.push(await startRemote("durable-worker", url, address, taskQueue, `${slots}`));
  return {
    workers,
    observer,
    async run({ runs, modelCalls, isFollowed = false }) {
      const message = String(modelCalls);
      const requests = Array.from({ length: runs }, () => ({
        userId: "u",
        sessionId: randomUUID(),
        runId: "r",
        message,
      }));
      const waiting = requests.values();
      const client = async (): Promise<void> => {
        for (const request of waiting)
          await (isFollowed ? runner.ask({ ...request, background: true }) : runner.start(request));
      };
      await Promise.all(Array.from({ length: isFollowed ? count * slots : STARTS_AT_ONCE }, client));
      while ((await observer.query(OPEN_RUNS)).rowCount) await sleep(POLL_MS);
      return async () => {
        for (const request of requests) equal((await runner.ask(request)).text, message);
      };
    },
    async [Symbol.asyncDispose]() {
      for (const worker of workers) worker.stop();
      for (const part of [runner, queue, store]) await part.close();
      await observer.end();
    },
  };
}

import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { privatePostgres } from "../../test/support/private-postgres.js";
import type { PrivateService } from "../../test/support/private-service.js";
import { privateTemporal } from "../../test/support/private-temporal.js";
import { freePort } from "../../test/support/server-process.js";
import { type Batch, type Fleet, startFleet } from "../durable/fleet.js";
import { type Meter, metersOf } from "../durable/meters.js";
import type { Row } from "../report.js";

const SLOTS = 16;
const RUNS = 160;
/** A worker reports a run's end to Temporal after it has stored it, and the server's metrics lag by a second. */
const SETTLE_MS = 2000;

/** What one background run costs each part of a fleet, on a worker whose slots are full. */
export async function* suite(): AsyncIterable<Row> {
  await using postgres = await privatePostgres();
  await countStatements(postgres);
  const port = await freePort();
  await using temporal = await privateTemporal("--metrics-port", String(port));
  await using fleet = await startFleet({
    store: postgres.address,
    temporal: temporal.address,
    workers: 1,
    slots: SLOTS,
  });
  const meters = metersOf(fleet, `http://127.0.0.1:${port}/metrics`);

  await costsOf(fleet, meters, { runs: RUNS, modelCalls: 2 });
  const short = await costsOf(fleet, meters, { runs: RUNS, modelCalls: 1 });
  const long = await costsOf(fleet, meters, { runs: RUNS, modelCalls: 11 });
  const followed = await costsOf(fleet, meters, { runs: RUNS, modelCalls: 11, isFollowed: true });
  for (const [index, { what, unit }] of meters.entries()) {
    const [ours, theirs] = [long.slice(index, index + 1), short.slice(index, index + 1)];
    yield { what: `A run of 11 model calls: ${what}`, unit, ours, against: "a run of one", theirs };
  }
  yield {
    what: "The same, followed from another process: SQL",
    unit: "statements",
    ours: followed.slice(0, 1),
    against: "not followed",
    theirs: long.slice(0, 1),
  };
}

/** For each meter, the mean of one run. */
async function costsOf(fleet: Fleet, meters: readonly Meter[], batch: Batch): Promise<number[]> {
  const readAll = async (): Promise<number[]> => {
    const readings: number[] = [];
    for (const meter of meters) readings.push(await meter.read());
    return readings;
  };
  const before = await readAll();
  const check = await fleet.run(batch);
  await sleep(SETTLE_MS);
  const after = await readAll();
  await check();
  return after.map((reading, index) => (reading - (before[index] as number)) / batch.runs);
}

async function countStatements(postgres: PrivateService): Promise<void> {
  const client = new pg.Client(postgres.address);
  await client.connect();
  await client.query("CREATE EXTENSION pg_stat_statements");
  await client.query("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements");
  await client.end();
  await postgres.restart();
}

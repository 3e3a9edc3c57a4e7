import { privatePostgres } from "../../test/support/private-postgres.js";
import { privateTemporal } from "../../test/support/private-temporal.js";
import { interleave } from "../measure.js";
import type { Row } from "../report.js";
import { type Fleet, startFleet } from "./fleet.js";

const SLOTS = 8;
const RUNS_PER_SLOT = 8;
const MODEL_CALLS = 5;

export async function workers(): Promise<Row> {
  await using postgres = await privatePostgres();
  await using temporal = await privateTemporal();
  const options = { store: postgres.address, temporal: temporal.address, slots: SLOTS };
  await using three = await startFleet({ ...options, workers: 3 });
  await using one = await startFleet({ ...options, workers: 1 });
  return {
    what: `Time per background run of ${MODEL_CALLS} model calls, on three workers of ${SLOTS} slots`,
    unit: "ms",
    ...(await interleave(3, { ours: () => timePerRun(three), theirs: () => timePerRun(one) })),
    against: "on one",
    target: { timesBetter: 2.7 },
  };
}

/** From the first request to the end of the last run. */
async function timePerRun(fleet: Fleet): Promise<number> {
  const runs = fleet.workers.length * SLOTS * RUNS_PER_SLOT;
  const start = performance.now();
  const check = await fleet.run({ runs, modelCalls: MODEL_CALLS });
  const ms = performance.now() - start;
  await check();
  return ms / runs;
}

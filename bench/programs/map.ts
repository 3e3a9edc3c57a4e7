import { deepEqual } from "node:assert/strict";
import { FRAMEWORKS, type Framework } from "../maps/frameworks.js";
import { double, type Jobs } from "../maps/job.js";
import { serveMeasurements, timed } from "../measure.js";

const SAMPLE_MS = 300;
const NUMBERS = Array.from({ length: 1000 }, (_, index) => index);

const { jobs } = await FRAMEWORKS[process.argv[2] as Framework]();

/** The mean time of a map, over as many runs as fit. */
serveMeasurements(async (kind: keyof Jobs) => {
  let [elapsed, runs] = [0, 0];
  for (; elapsed < SAMPLE_MS; runs++) {
    let results: unknown;
    elapsed += await timed(async () => {
      results = await jobs[kind](NUMBERS);
    });
    deepEqual((results as unknown[]).map(Number), NUMBERS.map(double));
  }
  return elapsed / runs;
});

import { deepEqual } from "node:assert/strict";
import { FRAMEWORKS, type Framework } from "../loops/frameworks.js";
import { Task } from "../loops/task.js";
import { serveMeasurements, timed } from "../measure.js";

const WARM_UP_MS = 1000;
const SAMPLE_MS = 200;

const run = (await FRAMEWORKS[process.argv[2] as Framework]()).loop();

/** The mean time of a step, over as many runs as fit. */
async function stepTime(steps: number, budgetMs: number): Promise<number> {
  let [elapsed, runs] = [0, 0];
  for (; elapsed < budgetMs; runs++) {
    const task = new Task(steps);
    let text: string | undefined;
    elapsed += await timed(async () => {
      text = await run(task);
    });
    deepEqual([text, task.total], ["done", steps]);
  }
  return elapsed / runs / steps;
}

await stepTime(20, WARM_UP_MS);
serveMeasurements((steps: number) => stepTime(steps, SAMPLE_MS));

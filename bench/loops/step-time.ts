import { deepEqual } from "node:assert/strict";
import { serveMeasurements, timed } from "../measure.js";
import { type Loop, Task } from "./task.js";

const WARM_UP_MS = 1000;
const SAMPLE_MS = 200;

/** Warms a loop up, and then answers each request for a number of steps with the time of one. */
export async function serveStepTimes(run: ReturnType<Loop>): Promise<void> {
  await stepTime(run, 20, WARM_UP_MS);
  serveMeasurements((steps: number) => stepTime(run, steps, SAMPLE_MS));
}

/** The mean time of a step, over as many runs as fit. */
async function stepTime(run: ReturnType<Loop>, steps: number, budgetMs: number): Promise<number> {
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

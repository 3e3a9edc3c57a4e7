import { equal, ok } from "node:assert/strict";
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Runner, sqliteStore } from "adk-gen";
import { adder } from "../loops/adk-gen.js";
import { Task } from "../loops/task.js";
import { type Contender, inScratchFolder, interleave, timed } from "../measure.js";
import type { Row } from "../report.js";

const RUN = { userId: "u", sessionId: "s", runId: "r" };

export function continuing(): Promise<Row> {
  return inScratchFolder(async (dir) => ({
    what: "Continuing a run of 10,000 events, on SQLite",
    unit: "ms",
    ...(await interleave(9, { ours: await contender(dir, 10_000), theirs: await contender(dir, 1000) })),
    against: "one of 1,000",
    target: { timesAtMost: 12 },
  }));
}

/** Each measurement has a new runner take a copy of one interrupted run to its end, which is one step away. */
async function contender(dir: string, events: number): Promise<Contender> {
  const [original, copy] = [join(dir, `${events}.db`), join(dir, "copy.db")];
  await withRunner(original, new Task(events), async (runner) => {
    await runner.start({ ...RUN, message: "Go" });
    let seen = 0;
    for await (const _ of runner.runs.follow(RUN)) if (++seen === events) break;
    await runner.runs.handOver(10_000);
    equal(await runner.runs.status(RUN), "running");
  });
  return async () => {
    rmSync(copy, { force: true });
    copyFileSync(original, copy);
    const task = new Task(1);
    const ms = await withRunner(copy, task, (runner) =>
      timed(async () => equal(await runner.runs.continue(RUN), "done")),
    );
    ok(task.total >= 1);
    return ms;
  };
}

async function withRunner<T>(file: string, task: Task, work: (runner: Runner) => Promise<T>): Promise<T> {
  const store = await sqliteStore(file);
  const runner = new Runner({ appName: "bench", agent: adder(() => task), store });
  try {
    return await work(runner);
  } finally {
    await runner.close();
    await store.close();
  }
}

import { deepEqual } from "node:assert/strict";
import { serverLaunches } from "../launch/servers.js";
import { FRAMEWORKS, type Framework } from "../loops/frameworks.js";
import { interleave, mapValues, program, type Remote, type Samples, startRemote, timedNode } from "../measure.js";
import type { Row } from "../report.js";

const NAMES = Object.keys(FRAMEWORKS) as Framework[];

export async function* suite(): AsyncIterable<Row> {
  const remotes = {} as Record<Framework, Remote<number>>;
  for (const name of NAMES) remotes[name] = await startRemote("steps", name);
  for (const steps of [10, 100, 400]) {
    const times = await interleave(
      5,
      mapValues(remotes, (remote) => () => remote.measure(steps)),
    );
    yield* besidePeers(`One step, in a run of ${steps}`, "ms", times, 4);
  }
  const own = remotes["adk-gen"];
  const growth = await interleave(7, { ours: () => own.measure(4000), theirs: () => own.measure(100) });
  yield {
    what: "One step, in a run of 4,000",
    unit: "ms",
    ...growth,
    against: "one in a run of 100",
    target: { timesAtMost: 2 },
  };
  for (const name of NAMES) remotes[name].stop();

  const memory = mapValues(FRAMEWORKS, (): number[] => []);
  const launch = (name: Framework): number => {
    const { ms, stdout } = timedNode([program("first-answer"), name]);
    const { text, total, megabytes } = JSON.parse(stdout);
    deepEqual([text, total], ["done", 1]);
    memory[name].push(megabytes);
    return ms;
  };
  yield* besidePeers(
    "Launch to first answer",
    "ms",
    await interleave(
      11,
      mapValues(FRAMEWORKS, (_, name) => () => launch(name)),
    ),
    2,
  );
  yield* besidePeers("Memory at the first answer", "MB", memory, 1);
  yield* await serverLaunches();
}

function besidePeers(what: string, unit: Row["unit"], samples: Record<Framework, Samples>, timesBetter: number): Row[] {
  const peers = NAMES.filter((name) => name !== "adk-gen");
  return peers.map((name) => ({
    what,
    unit,
    ours: samples["adk-gen"],
    against: `\`${name}\``,
    theirs: samples[name],
    target: { timesBetter },
  }));
}

import { besidePeers } from "../loops/beside-peers.js";
import { type Framework, NAMES } from "../loops/frameworks.js";
import { interleave, mapValues, type Remote, startRemote } from "../measure.js";
import type { Row } from "../report.js";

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
}

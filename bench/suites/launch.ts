import { deepEqual } from "node:assert/strict";
import { serverLaunches } from "../launch/servers.js";
import { besidePeers } from "../loops/beside-peers.js";
import { FRAMEWORKS, type Framework } from "../loops/frameworks.js";
import { interleave, mapValues, program, timedNode } from "../measure.js";
import type { Row } from "../report.js";

export async function* suite(): AsyncIterable<Row> {
  const memory = mapValues(FRAMEWORKS, (): number[] => []);
  const launch = (name: Framework): number => {
    const { ms, stdout } = timedNode([program("first-answer"), name]);
    const { text, total, megabytes } = JSON.parse(stdout);
    deepEqual([text, total], ["done", 1]);
    memory[name].push(megabytes);
    return ms;
  };
  const times = await interleave(
    11,
    mapValues(FRAMEWORKS, (_, name) => () => launch(name)),
  );
  yield* besidePeers("Launch to first answer", "ms", times, 2);
  yield* besidePeers("Memory at the first answer", "MB", memory, 1);
  yield* await serverLaunches();
}

import { functionTool, oneShotExecutor } from "adk-gen";
import { type Contender, interleave, timed } from "../measure.js";
import { editDistance, hostCalls, type Job, orderReport, runConfined, TRIVIAL } from "../python/jobs.js";
import { type Peer, startPeers } from "../python/peers.js";
import type { Row } from "../report.js";

const SAMPLE_MS = 100;
const HOST_CALLS = 1000;

const add = functionTool<{ a: number; b: number }>({
  name: "add",
  parameters: { type: "object", properties: { a: { type: "integer" }, b: { type: "integer" } }, required: ["a", "b"] },
  execute: ({ a, b }) => a + b,
});

export async function* suite(): AsyncIterable<Row> {
  await using python = oneShotExecutor({ functions: [add] });
  const peers = startPeers();

  async function compare(what: string, job: Job, others: readonly Peer[], share = 1): Promise<Row[]> {
    const samples = await interleave<string>(5, {
      ours: fillingSample((times) => timed(() => runConfined(python, job), times), share),
      ...Object.fromEntries(others.map((peer) => [peer.name, fillingSample((n) => peer.measure(job, n), share)])),
    });
    const ours = samples.ours ?? [];
    return others.map(({ name }) => ({ what, unit: "ms", ours, against: name, theirs: samples[name] ?? [] }));
  }

  try {
    await timed(() => runConfined(python, TRIVIAL), 1000);
    yield* await compare("A trivial one-shot call", TRIVIAL, peers);
    const calling = peers.filter(({ callsHost }) => callsHost);
    yield* await compare("Host-function round trip", hostCalls(HOST_CALLS), calling, 1 / HOST_CALLS);
    for (const count of [100, 10_000, 100_000]) {
      yield* await compare(`A report on ${count.toLocaleString("en-US")} orders in JSON`, orderReport(count), peers);
    }
    for (const length of [30, 100, 1000]) {
      yield* await compare(`Edit distance of ${length.toLocaleString("en-US")} letters`, editDistance(length), peers);
    }
  } finally {
    for (const peer of peers) peer.stop?.();
  }
}

/** Repeats the work as often as fitted in the last sample, and gives a share of its mean time. */
function fillingSample(measure: (times: number) => Promise<number>, share: number): Contender {
  let times = 3;
  return async () => {
    const ms = await measure(times);
    times = Math.ceil(SAMPLE_MS / ms);
    return ms * share;
  };
}

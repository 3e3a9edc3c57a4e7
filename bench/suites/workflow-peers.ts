import { FRAMEWORKS, type Framework } from "../maps/frameworks.js";
import type { Jobs } from "../maps/job.js";
import { interleave, mapValues, type Remote, startRemote } from "../measure.js";
import type { Row } from "../report.js";

const NAMES = Object.keys(FRAMEWORKS) as Framework[];

export async function* besidePeers(): AsyncIterable<Row> {
  const remotes = {} as Record<Framework, Remote<keyof Jobs>>;
  for (const name of NAMES) remotes[name] = await startRemote("map", name);
  for (const kind of ["model", "function"] as const) {
    const times = await interleave(
      5,
      mapValues(remotes, (remote) => () => remote.measure(kind)),
    );
    const row = {
      what: `A \`map\` of 1,000, with a ${kind} call each`,
      unit: "ms",
      ours: times["adk-gen"],
      target: { timesBetter: 5 },
    } as const;
    for (const name of NAMES) if (name !== "adk-gen") yield { ...row, against: `\`${name}\``, theirs: times[name] };
  }
  for (const name of NAMES) remotes[name].stop();
}

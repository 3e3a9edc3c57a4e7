import type { Samples } from "../measure.js";
import type { Row } from "../report.js";
import { type Framework, NAMES } from "./frameworks.js";

/** A row for each framework but ours. */
export function besidePeers(
  what: string,
  unit: Row["unit"],
  samples: Record<Framework, Samples>,
  timesBetter: number,
): Row[] {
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

import { equal } from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { functionTool } from "adk-gen";
import { inScratchFolder, interleave, timed } from "../measure.js";
import { pythonAgent } from "../python-agent.js";
import type { Row } from "../report.js";

const LINES = 300_000;

const JOBS = [
  ["A turn with a clean Python call", "1 + 1", 2, 100],
  ["A turn with 100 tool calls from Python", "sum(one() for _ in range(100))", 100, 20],
  ["A turn that reads 20 MB line by line", "sum(1 for _ in open('/data/lines'))", LINES, 1],
] as const;

/** Code that never pauses, in a sandbox that keeps a journal because it might, and in one that cannot pause. */
export function costOfPausing(): Promise<Row[]> {
  return inScratchFolder(async (dir) => {
    writeFileSync(join(dir, "lines"), `${"x".repeat(66)}\n`.repeat(LINES));
    const agentWith = (approval: "always" | undefined) =>
      pythonAgent({
        mounts: { "/data": { from: dir } },
        functions: [
          functionTool({ name: "one", execute: () => 1 }),
          functionTool({ name: "pay", approval, execute() {} }),
        ],
      });
    await using mayPause = agentWith("always");
    await using cannotPause = agentWith(undefined);
    const rows: Row[] = [];
    let sessions = 0;
    for (const [what, code, expected, times] of JOBS) {
      const contender = (agent: typeof mayPause) => () =>
        timed(async () => equal(await agent.run(code, String(sessions++)), expected), times);
      const samples = await interleave(21, { ours: contender(mayPause), theirs: contender(cannotPause) });
      const against = "in a sandbox that cannot pause";
      rows.push({ what: `${what}, which might pause`, unit: "ms", ...samples, against, target: { timesAtMost: 1.05 } });
    }
    return rows;
  });
}

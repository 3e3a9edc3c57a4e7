import { equal } from "node:assert/strict";
import { loadPyodide } from "pyodide";
import { interleave, program, timed, timedNode } from "../measure.js";
import { pythonAgent } from "../python-agent.js";
import type { Row } from "../report.js";

export async function* suite(): AsyncIterable<Row> {
  const cold = (name: string) => (): number => {
    const { ms, stdout } = timedNode([program(name)]);
    equal(stdout, "4950\n");
    return ms;
  };
  const first = await interleave(7, { ours: cold("first-result"), theirs: cold("first-result-stock") });
  yield {
    what: "Cold process to first result",
    unit: "ms",
    ...first,
    against: "stock Pyodide",
    target: { timesBetter: 6 },
  };

  const python = pythonAgent();
  const oneShot = await interleave(5, {
    ours: () => timed(async (n) => equal(await python.run(`sum(range(100)) + ${n}`), 4950 + n), 500),
    theirs: () => timed(async () => equal((await loadPyodide()).runPython("sum(range(100))"), 4950)),
  });
  await python[Symbol.asyncDispose]();
  yield {
    what: "One-shot call on a clean interpreter, sustained",
    unit: "ms",
    ...oneShot,
    against: "stock Pyodide, a new instance each",
    target: { timesBetter: 2000 },
  };
}

import { experimental_createCodeModeTool as createCodeModeTool } from "@ai-sdk/code-mode";
import { functionTool, javascriptTool, pythonTool, type SandboxTool, type ToolContext } from "adk-gen";
import { tool } from "ai";
import { z } from "zod";
import { costOfPausing } from "../code-mode/pausing.js";
import { twoHundredRecords } from "../code-mode/records.js";
import { type Contender, interleave, timed } from "../measure.js";
import type { Row } from "../report.js";

const AGAINST = "`@ai-sdk/code-mode`";
const CALLS = 100;

// Both sides check each call's arguments against a schema.
const functions = [
  functionTool<{ a: number; b: number }>({
    name: "add",
    parameters: {
      type: "object",
      properties: { a: { type: "integer" }, b: { type: "integer" } },
      required: ["a", "b"],
    },
    execute: ({ a, b }) => a + b,
  }),
];
const theirTool = createCodeModeTool({
  add: tool({ inputSchema: z.object({ a: z.int(), b: z.int() }), execute: ({ a, b }) => a + b }),
});

const context = {
  appName: "bench",
  userId: "u",
  sessionId: "s",
  invocationId: "i",
  functionCallId: "c",
  signal: new AbortController().signal,
} as ToolContext;

/** A script in each side's own terms. `#` stands for a number that changes, so that neither side can cache its work. */
interface Job {
  readonly what: string;
  readonly sandbox: SandboxTool;
  readonly ours: string;
  readonly theirs: string;
  /** What the script adds to that number. */
  readonly adds: number;
  readonly times: number;
  readonly timesBetter: number;
}

export async function* suite(): AsyncIterable<Row> {
  const javascript = javascriptTool({ name: "javascript", functions });
  const python = pythonTool({ name: "python", functions });
  const loop = (add: string): string =>
    `let total = #; for (let n = 0; n < ${CALLS}; n++) total = await ${add}({ a: total, b: 1 }); return total;`;
  const clean = { ours: "return # + 1;", theirs: "return # + 1;", adds: 1, times: 100, timesBetter: 5 };
  const calling = { theirs: loop("tools.add"), adds: CALLS, times: 20, timesBetter: 2 };
  const inPython = `total = #\nfor _ in range(${CALLS}): total = add(a=total, b=1)\ntotal`;

  yield await compare({ what: "A clean JavaScript call", sandbox: javascript, ...clean });
  yield await compare({
    what: `${CALLS} tool calls from JavaScript`,
    sandbox: javascript,
    ours: loop("add"),
    ...calling,
  });
  yield await compare({ what: `${CALLS} tool calls from Python`, sandbox: python, ours: inPython, ...calling });
  await Promise.all([javascript.close(), python.close()]);
  yield* await costOfPausing();
  yield* await twoHundredRecords();
}

async function compare({ what, sandbox, ours, theirs, adds, times, timesBetter }: Job): Promise<Row> {
  let count = 0;
  function contender(script: string, run: (code: string) => unknown): Contender {
    return () =>
      timed(async () => {
        const result = await run(script.replace("#", String(++count)));
        if (result !== count + adds) throw new Error(`${what} gave ${JSON.stringify(result)}`);
      }, times);
  }
  const samples = await interleave(9, {
    ours: contender(ours, async (code) => (await sandbox.execute({ code }, context)).output),
    theirs: contender(theirs, (js) => theirTool.execute?.({ js }, { toolCallId: "c", messages: [], context: {} })),
  });
  return { what, unit: "ms", ...samples, against: AGAINST, target: { timesBetter } };
}

import { deepEqual } from "node:assert/strict";
import {
  functionTool,
  type Llm,
  modelAgent,
  pythonTool,
  Runner,
  type ScriptedCall,
  type ScriptedReply,
  scriptedModel,
  type Tool,
} from "adk-gen";
import type { Row } from "../report.js";

// One job: list 200 orders, read each, and flag the late ones. A script stands for the model, and makes no mistake.

const IDS = Array.from({ length: 200 }, (_, index) => `A-${1000 + index}`);
const daysLate = (id: string): number => IDS.indexOf(id) % 10;
const LATE = IDS.filter((id) => daysLate(id) > 7);
const BY_ID = { type: "object", properties: { id: { type: "string" } }, required: ["id"] } as const;

const CODE = `late = [id for id in list_orders() if get_order(id)["days_late"] > 7]
for id in late:
    flag_order(id)
len(late)`;

export async function twoHundredRecords(): Promise<Row[]> {
  const callsOf = (call: string, ids: string[]): ScriptedCall[] => ids.map((id) => ({ call, args: { id } }));
  const [list, reads, flags] = [{ call: "list_orders" }, callsOf("get_order", IDS), callsOf("flag_order", LATE)];
  const ours = await cost([{ call: "python", args: { code: CODE } }], (functions) => [
    pythonTool({ name: "python", functions }),
  ]);
  const others = {
    "tools, one call in each reply": await cost([list, ...reads, ...flags]),
    "tools, all that it can in each reply": await cost([list, { calls: reads }, { calls: flags }]),
  };
  const what = "A job over 200 records, in code mode";
  return Object.entries(others).flatMap(([against, theirs]): Row[] => [
    { what: `${what}: model calls`, unit: "calls", ours: [ours.calls], against, theirs: [theirs.calls] },
    { what: `${what}: all requests`, unit: "kB", ours: [ours.bytes / 1000], against, theirs: [theirs.bytes / 1000] },
  ]);
}

/** The model calls, and the bytes of their requests as JSON: the instruction, the tools and the history. */
async function cost(
  replies: ScriptedReply[],
  offered = (functions: Tool[]): Tool[] => functions,
): Promise<{ calls: number; bytes: number }> {
  const flagged: string[] = [];
  const functions = [
    functionTool({ name: "list_orders", description: "List the ids of the open orders.", execute: () => IDS }),
    functionTool<{ id: string }>({
      name: "get_order",
      description: "Read one order: its customer, items, total and days_late.",
      parameters: BY_ID,
      execute: ({ id }) => ({
        id,
        customer: `customer-${id}`,
        items: ["kettle", "lamp"],
        cents: 10_300,
        days_late: daysLate(id),
      }),
    }),
    functionTool<{ id: string }>({
      name: "flag_order",
      description: "Flag an order for the support team.",
      parameters: BY_ID,
      execute: ({ id }) => void flagged.push(id),
    }),
  ];
  const script = scriptedModel({ clerk: [...replies, { text: "Done." }] });
  const total = { calls: 0, bytes: 0 };
  const model: Llm = {
    name: "counter",
    generateContent(request, options) {
      total.calls++;
      total.bytes += Buffer.byteLength(JSON.stringify(request));
      return script.generateContent(request, options);
    },
  };
  const instruction = "Flag each order that is more than a week late.";
  const agent = modelAgent({ name: "clerk", model, instruction, tools: offered(functions), limits: { turns: 500 } });
  await using runner = new Runner({ appName: "bench", agent });
  await runner.ask({ userId: "u", sessionId: "s", message: "Go." });
  deepEqual(flagged, LATE);
  return total;
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, Llm } from "adk-gen";
import { adder } from "../loops/adk-gen.js";
import { Task } from "../loops/task.js";

const MODEL_MS = 200;

/** Its message is the number of model calls to make. Each but the last calls a tool, and the last gives their count. */
export function slowAgent(): Agent {
  const model: Llm = {
    name: "slow",
    async *generateContent({ contents }) {
      await sleep(MODEL_MS);
      const calls = 1 + contents.filter(({ parts }) => parts[0]?.functionResponse?.response.sum).length;
      const functionCall = { id: `call_${calls}`, name: "add", args: { a: calls, b: 1 } };
      const isLast = calls >= Number(contents[0]?.parts[0]?.text);
      yield { content: { role: "model", parts: [isLast ? { text: String(calls) } : { functionCall }] } };
    },
  };
  const task = new Task(0);
  return adder(() => task, model);
}

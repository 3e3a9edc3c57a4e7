import { type Agent, callAgent, functionTool, type Llm, mapAgent, modelAgent, Runner, textOf } from "adk-gen";
import { CONCURRENCY, double, INSTRUCTION, type Job, type Jobs, replyTo } from "./job.js";

const tool = functionTool<{ value: number }>({
  name: "double",
  parameters: { type: "object", properties: { value: { type: "number" } }, required: ["value"] },
  response: { type: "number" },
  execute: ({ value }) => double(value),
});

const model: Llm = {
  name: "instant",
  async *generateContent({ contents }) {
    yield { content: { role: "model", parts: [{ text: replyTo(textOf(contents.at(-1))) }] } };
  },
};

function jobOf(one: Agent): Job {
  const agent = mapAgent({ name: "all", over: "numbers", as: "number", agent: one, concurrency: CONCURRENCY });
  return async (numbers) => {
    const request = { userId: "u", sessionId: "s", message: "Go", state: { numbers: [...numbers] } };
    return (await new Runner({ appName: "bench", agent }).ask(request)).output;
  };
}

export const jobs: Jobs = {
  function: jobOf(callAgent({ name: "one", tool, args: { value: "number" } })),
  model: jobOf(modelAgent({ name: "one", model, instruction: INSTRUCTION })),
};

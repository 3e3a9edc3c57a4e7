import { BaseLlm, FunctionTool, InMemoryRunner, LlmAgent, type LlmResponse, LogLevel, setLogLevel } from "@google/adk";
import { z } from "zod";
import { DESCRIPTION, type Loop, MAX_STEPS, type Task } from "./task.js";

export const loop: Loop = () => {
  let task: Task;
  class Instant extends BaseLlm {
    async *generateContentAsync(): AsyncGenerator<LlmResponse, void> {
      const call = task.nextCall();
      yield {
        content: { role: "model", parts: [call ? { functionCall: { name: "add", ...call } } : { text: "done" }] },
      };
    }

    connect(): Promise<never> {
      return Promise.reject(new Error("the benchmark makes no live connection"));
    }
  }
  setLogLevel(LogLevel.ERROR);
  const add = new FunctionTool({
    name: "add",
    description: DESCRIPTION,
    parameters: z.object({ a: z.number(), b: z.number() }),
    execute: (args) => task.add(args),
  });
  const agent = new LlmAgent({
    name: "adder",
    model: new Instant({ model: "instant" }),
    instruction: "Add.",
    tools: [add],
  });
  return async (next) => {
    task = next;
    let text: string | undefined;
    const request = {
      userId: "u",
      newMessage: { role: "user", parts: [{ text: "Go" }] },
      runConfig: { maxLlmCalls: MAX_STEPS },
    };
    for await (const event of new InMemoryRunner({ agent, appName: "bench" }).runEphemeral(request))
      text = event.content?.parts?.[0]?.text;
    return text;
  };
};

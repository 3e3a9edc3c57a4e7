import { generateText, isStepCount, type LanguageModel, tool } from "ai";
import { z } from "zod";
import { DESCRIPTION, type Loop, MAX_STEPS, type Task } from "./task.js";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

export const loop: Loop = () => {
  let task: Task;
  const model: LanguageModel = {
    specificationVersion: "v4",
    provider: "bench",
    modelId: "instant",
    supportedUrls: {},
    async doGenerate() {
      const call = task.nextCall();
      return {
        content: [
          call
            ? { type: "tool-call", toolCallId: call.id, toolName: "add", input: JSON.stringify(call.args) }
            : { type: "text", text: "done" },
        ],
        finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
        usage,
        warnings: [],
      };
    },
    doStream: () => Promise.reject(new Error("the benchmark does not stream")),
  };
  const tools = {
    add: tool({
      description: DESCRIPTION,
      inputSchema: z.object({ a: z.number(), b: z.number() }),
      execute: (args) => task.add(args),
    }),
  };
  return async (next) => {
    task = next;
    return (await generateText({ model, tools, instructions: "Add.", prompt: "Go", stopWhen: isStepCount(MAX_STEPS) }))
      .text;
  };
};

import { Agent } from "@mastra/core/agent";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";
import { CONCURRENCY, double, INSTRUCTION, type Job, type Jobs, replyTo } from "./job.js";

type Content = string | { type: string; text?: string }[];

function textOf(content: Content = ""): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("");
}

const agent = new Agent({
  id: "one",
  name: "one",
  instructions: INSTRUCTION,
  model: {
    specificationVersion: "v2",
    provider: "bench",
    modelId: "instant",
    supportedUrls: {},
    doGenerate: async ({ prompt }: { prompt: { content: Content }[] }) => ({
      content: [{ type: "text", text: replyTo(textOf(prompt.at(-1)?.content)) }],
      finishReason: "stop",
      usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 },
      warnings: [],
    }),
    doStream: () => Promise.reject(new Error("the benchmark does not stream")),
  },
});

function jobOf(one: (value: number) => Promise<number | string>): Job {
  const outputSchema = z.union([z.number(), z.string()]);
  const step = createStep({
    id: "one",
    inputSchema: z.number(),
    outputSchema,
    execute: ({ inputData }) => one(inputData),
  });
  const workflow = createWorkflow({ id: "all", inputSchema: z.array(z.number()), outputSchema: z.array(outputSchema) })
    .foreach(step, { concurrency: CONCURRENCY })
    .commit();
  return async (numbers) => {
    const outcome = await (await workflow.createRun()).start({ inputData: [...numbers] });
    return outcome.status === "success" ? outcome.result : outcome;
  };
}

export const jobs: Jobs = {
  function: jobOf(async (value) => double(value)),
  model: jobOf(async (value) => (await agent.generate(`number: ${value}`)).text),
};

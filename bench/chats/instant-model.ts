import { randomUUID } from "node:crypto";
import type { LanguageModel } from "ai";
import { answerPieces, operandsOf } from "./job.js";

type Model = Extract<LanguageModel, { specificationVersion: "v4" }>;
type Prompt = Parameters<Model["doStream"]>[0]["prompt"];
type StreamPart = Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** The job's model, for the peers that take one of the AI SDK's. */
export const instantModel: Model = {
  specificationVersion: "v4",
  provider: "bench",
  modelId: "instant",
  supportedUrls: {},
  doGenerate: () => Promise.reject(new Error("the benchmark streams")),
  doStream: async ({ prompt }) => ({
    stream: new ReadableStream({
      start(controller): void {
        for (const part of replyTo(prompt)) controller.enqueue(part);
        controller.close();
      },
    }),
  }),
};

function replyTo(prompt: Prompt): StreamPart[] {
  const [last] = prompt.at(-1)?.content ?? [];
  if (typeof last === "object" && last.type === "text") {
    return [
      { type: "tool-call", toolCallId: randomUUID(), toolName: "add", input: JSON.stringify(operandsOf(last.text)) },
      { type: "finish", finishReason: { unified: "tool-calls", raw: undefined }, usage },
    ];
  }
  if (typeof last !== "object" || last.type !== "tool-result" || last.output.type !== "json")
    throw new Error("the prompt ends with neither a message nor a result");
  const { sum } = last.output.value as { sum: number };
  return [
    { type: "text-start", id: "answer" },
    ...answerPieces(sum).map((delta): StreamPart => ({ type: "text-delta", id: "answer", delta })),
    { type: "text-end", id: "answer" },
    { type: "finish", finishReason: { unified: "stop", raw: undefined }, usage },
  ];
}

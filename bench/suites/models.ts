import { equal } from "node:assert/strict";
import { createOpenAI } from "@ai-sdk/openai";
import { type Content, content, modelAgent, providerModel, Runner, textOf } from "adk-gen";
import { streamText } from "ai";
import OpenAI from "openai";
import { type Contender, interleave, startRemote, timed } from "../measure.js";
import type { Row } from "../report.js";

const CHUNKS = 10_000;
const EXPECTED_LENGTH = CHUNKS * "word ".length;

export async function* suite(): AsyncIterable<Row> {
  const server = await startRemote<null>("stream-server", String(CHUNKS));
  const baseURL = `http://127.0.0.1:${await server.measure(null)}`;
  const sdk = new OpenAI({ baseURL, apiKey: "none" });
  const aiSdk = createOpenAI({ baseURL, apiKey: "none" });

  for (const api of ["responses", "chat"] as const) {
    const agent = modelAgent({
      name: "a",
      instruction: "",
      model: providerModel({ provider: "openai", name: "m", baseUrl: baseURL, api }),
    });
    const times = await interleave(11, {
      ours: reading(
        async () => new Runner({ appName: "bench", agent }).run({ userId: "u", sessionId: "s", message: "Go" }),
        (event) => (event.partial ? textOf(event.content) : ""),
      ),
      sdk:
        api === "chat"
          ? reading(
              () =>
                sdk.chat.completions.create({ model: "m", messages: [{ role: "user", content: "Go" }], stream: true }),
              (chunk) => chunk.choices[0]?.delta.content ?? "",
            )
          : reading(
              () => sdk.responses.create({ model: "m", input: "Go", stream: true }),
              (event) => (event.type === "response.output_text.delta" ? event.delta : ""),
            ),
      ai: reading(
        async () =>
          streamText({ model: api === "chat" ? aiSdk.chat("m") : aiSdk.responses("m"), prompt: "Go" }).textStream,
        (text) => text,
      ),
    });
    const row = {
      what: `A stream of 10,000 chunks through a \`Runner\` (${api})`,
      unit: "ms",
      ours: times.ours,
    } as const;
    yield { ...row, against: "the bare SDK", theirs: times.sdk, target: { timesAtMost: 1.2 } };
    yield { ...row, against: "`ai`", theirs: times.ai, target: { timesBetter: 2 } };
  }

  const model = providerModel({ provider: "openai", name: "brief", baseUrl: baseURL, api: "responses" });
  const requesting = (steps: number): Contender => {
    const request = { contents: historyOf(steps), tools: [], systemInstruction: "", config: {} };
    return () =>
      timed(async () => {
        for await (const { finishReason } of model.generateContent(request, {
          stream: false,
          signal: new AbortController().signal,
        }))
          equal(finishReason, "STOP");
      }, 5);
  };
  const growth = await interleave(9, { ours: requesting(10_000), theirs: requesting(1000) });
  yield {
    what: "A request with 10,000 calls in its history",
    unit: "ms",
    ...growth,
    against: "one with 1,000",
    target: { timesAtMost: 10 },
  };
  server.stop();
}

function reading<T>(open: () => PromiseLike<AsyncIterable<T>>, textIn: (item: T) => string): Contender {
  return () =>
    timed(async () => {
      let length = 0;
      for await (const item of await open()) length += textIn(item).length;
      equal(length, EXPECTED_LENGTH);
    });
}

function historyOf(steps: number): Content[] {
  const pairs = Array.from({ length: steps }, (_, index) => [
    content("model", { functionCall: { id: `call-${index}`, name: "add", args: { a: index, b: 1 } } }),
    content("tool", { functionResponse: { id: `call-${index}`, name: "add", response: { sum: index + 1 } } }),
  ]);
  return [content("user", "Go"), ...pairs.flat()];
}

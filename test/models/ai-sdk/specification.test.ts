import { symlinkSync } from "node:fs";
import { createMistral } from "@ai-sdk/mistral";
import { aiSdkModel, modelAgent, webSearch } from "adk-gen";
import { defaultSettingsMiddleware, extractReasoningMiddleware, simulateReadableStream, wrapLanguageModel } from "ai";
import { wrapLanguageModel as wrapOlderModel } from "ai-6";
import { expect, onTestFinished, test, vi } from "vitest";
import { packageFile } from "../../../runtime/machine/package-file.js";
import { never, runnerOf } from "../../support/agents.js";
import { packagedModel } from "../../support/ai-sdk/providers.js";
import { PNG } from "../../support/histories.js";
import { generate } from "../../support/loopback.js";
import { scratchProject } from "../../support/scratch.js";

const STOP = { unified: "stop", raw: "stop" };
const agentOn = (model, options = {}) => runnerOf(modelAgent({ name: "a", model, instruction: "", ...options }));

/** A model that gives the same finished parts to every call, for what neither real provider sends. */
function giving(content, { specificationVersion = "v4", ...result } = {}) {
  const calls = [];
  const ending = { finishReason: STOP, ...result };
  return {
    calls,
    specificationVersion,
    provider: "acme",
    modelId: "one",
    supportedUrls: Promise.resolve({}),
    async doGenerate(options) {
      calls.push(options);
      return { content, ...ending };
    },
    async doStream(options) {
      calls.push(options);
      return { stream: simulateReadableStream({ chunks: [...content, { type: "finish", ...ending }] }) };
    },
  };
}

function processWarnings() {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  return warn.mock.calls;
}

test("real models of each version are assignable wherever a model goes, and other kinds of model are not", () => {
  const project = scratchProject({
    "main.ts": `import { bedrock } from "@ai-sdk/amazon-bedrock";
import { mistral } from "@ai-sdk/mistral";
import type { LanguageModelV2 } from "@ai-sdk/provider";
import { aiSdkModel, modelAgent, providerModel } from "adk-gen";
import { wrapLanguageModel } from "ai";
import { mistral as older } from "ai-6-mistral";

declare const oldest: LanguageModelV2;
const wrapped = wrapLanguageModel({ model: older("m"), middleware: [] });
for (const model of [bedrock("m"), mistral("m"), older("m"), oldest, wrapped] as const) {
  modelAgent({ name: "a", instruction: "", model });
  aiSdkModel(model, { fallback: [model, "openai/m"], providerOptions: { mistral: { safePrompt: true } } });
  providerModel({ provider: "openai", name: "m", fallback: [model] });
}
// @ts-expect-error
modelAgent({ name: "a", instruction: "", model: mistral.embedding("m") });
`,
  });
  for (const name of ["@ai-sdk", "ai", "ai-6-mistral"])
    symlinkSync(packageFile(`node_modules/${name}`), project.path(`node_modules/${name}`));
  project.edit("tsconfig.json", '"strict"', '"skipLibCheck":true,"strict"');
  expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
});

test.each([
  ["an older version", giving([], { specificationVersion: "v1" }), {}, "acme/one follows version v1 of the AI SDK's"],
  ["a newer version", giving([], { specificationVersion: "v5" }), {}, "follows one of v2, v3, v4"],
  ["an embedding model", createMistral().embedding("m"), {}, "m is not a language model of the AI SDK"],
  ["web_search", giving([]), { tools: [webSearch] }, "cannot use acme/one: an AI SDK model has no web_search"],
])("%s is refused when the agent is made", (_, model, options, message) => {
  expect(() => agentOn(model, options)).toThrow(message);
});

test.each([
  ["v3", { reasoningEffort: "low" }, {}, "version v3 of the AI SDK's specification has no setting reasoning_effort"],
  ["v4", { reasoningEffort: "lots" }, {}, 'no reasoning_effort "lots"'],
  ["v4", { providerOptions: { store: true } }, {}, "takes provider_options under the provider's name"],
  ["v4", {}, { providerOptions: { store: true } }, "takes provider_options under the provider's name"],
  ["v4", {}, { retries: -1 }, "its retries must be a whole number"],
])("%s with %j and %j is refused before any request", async (specificationVersion, config, options, message) => {
  const model = giving([], { specificationVersion });
  await expect(generate(aiSdkModel(model, options), { config })).rejects.toThrow(message);
  expect(model.calls).toEqual([]);
});

test.each([
  ["mistral", wrapLanguageModel],
  ["mistral v3", wrapLanguageModel],
  ["mistral v3", wrapOlderModel],
] as const)("%s works through a middleware, streamed or not", async (name, wrap) => {
  const answer = { text: "<think>Hm.</think>Yes." };
  const { model, requests } = await packagedModel(name, answer, answer);
  const middleware = [
    defaultSettingsMiddleware({ settings: { temperature: 0.5 } }),
    extractReasoningMiddleware({ tagName: "think" }),
  ];
  const contents = [{ role: "user", parts: [{ inlineData: { mimeType: "image/png", data: PNG } }] }];
  for (const stream of [false, true]) {
    const { whole } = await generate(aiSdkModel(wrap({ model, middleware })), { contents }, stream);
    expect(whole.content.parts).toMatchObject([{ text: "Hm.", thought: true }, { text: "Yes." }]);
    expect(whole).toMatchObject({ responseId: "reply-1", modelVersion: "mistral-dated" });
    expect(requests.at(-1).body).toMatchObject({
      temperature: 0.5,
      messages: [{ content: [{ image_url: `data:image/png;base64,${PNG}` }] }],
    });
  }
});

test("what a provider lacks and the agent did not ask for is told once, as a warning", async () => {
  const warnings = processWarnings();
  const { model } = await packagedModel("mistral", { text: "A" }, { text: "B" });
  const middleware = defaultSettingsMiddleware({ settings: { topK: 3 } });
  const runner = agentOn(wrapLanguageModel({ model, middleware }));
  expect([(await runner.say("1")).text, (await runner.say("2")).text]).toEqual(["A", "B"]);
  expect(warnings).toEqual([["mistral.chat/mistral-small-latest does not support topK"]]);
});

test("a provider that ignores the schema is asked through a tool, and both calls are counted", async () => {
  const model = giving([{ type: "text", text: '{"n":1}' }], {
    warnings: [{ type: "unsupported", feature: "responseFormat" }],
    usage: { inputTokens: { total: 5 }, outputTokens: { total: 1 } },
  });
  processWarnings();
  const { output, usage } = await agentOn(model, { output: { type: "object", properties: { n: {} } } }).say("Go");
  expect([output, usage.inputTokens]).toEqual([{ n: 1 }, 10]);
  expect(model.calls.map(({ tools }) => tools?.[0].name)).toEqual([undefined, "final_answer"]);
});

test.each([
  ["v2", { inputTokens: 9, outputTokens: 5, reasoningTokens: 3, cachedInputTokens: 4, totalTokens: 14 }, "stop"],
  ["v2", { inputTokens: 9, outputTokens: 2, reasoningTokens: 3, cachedInputTokens: 4, totalTokens: 14 }, "stop"],
  ["v4", { inputTokens: { total: 9, cacheRead: 4 }, outputTokens: { total: 5, reasoning: 3 } }, STOP],
])("%s counts cached and reasoning tokens in %j", async (specificationVersion, usage, finishReason) => {
  const { whole } = await generate(aiSdkModel(giving([], { specificationVersion, usage, finishReason })), {}, true);
  expect([whole.finishReason, whole.usage]).toEqual([
    "STOP",
    {
      promptTokenCount: 9,
      cachedContentTokenCount: 4,
      candidatesTokenCount: 2,
      thoughtsTokenCount: 3,
      totalTokenCount: 14,
    },
  ]);
});

test("version 2 tells of an ignored setting in its own way", async () => {
  const warnings = [{ type: "unsupported-setting", setting: "stopSequences" }];
  const model = aiSdkModel(giving([], { specificationVersion: "v2", warnings, finishReason: "stop" }));
  await expect(generate(model, { config: { stop: ["."] } })).rejects.toThrow("acme/one does not support stop;");
});

test.each([false, true])(
  "sources, files and a provider's own work are kept and sent back (stream: %s)",
  async (stream) => {
    const providerMetadata = { acme: { seal: "s", none: undefined } };
    const search = { toolCallId: "s1", toolName: "search" };
    const model = giving([
      { type: "tool-call", ...search, input: '{"q":"tides"}', providerExecuted: true },
      { type: "tool-result", ...search, result: "soon", preliminary: true },
      { type: "tool-result", ...search, result: ["page"] },
      { type: "source", sourceType: "url", id: "1", url: "https://example.com/tides", title: "Tides" },
      { type: "custom", kind: "acme.note", providerMetadata },
      {
        type: "file",
        mediaType: "image/png",
        data: { type: "data", data: Buffer.from(PNG, "base64") },
        providerMetadata,
      },
    ]);
    const runner = agentOn(model);
    await runner.say("Draw", { stream });
    await runner.say("Again", { stream });
    const reply = (await runner.events())[1];
    expect(reply.sources).toEqual([{ url: "https://example.com/tides", title: "Tides" }]);
    expect(reply.content.parts.at(-1).inlineData).toEqual({ mimeType: "image/png", data: PNG });
    const providerOptions = { acme: { seal: "s" } };
    expect(model.calls[1].prompt[1].content).toStrictEqual([
      { type: "tool-call", ...search, input: { q: "tides" }, providerExecuted: true },
      { type: "tool-result", ...search, output: { type: "json", value: ["page"] } },
      { type: "custom", kind: "acme.note", providerOptions },
      { type: "file", mediaType: "image/png", data: { type: "data", data: PNG }, providerOptions },
    ]);
  },
);

test("the text that a provider marks as the output is the answer", async () => {
  const model = giving([{ type: "text", text: 'A draft. {"n":1}' }], { structuredOutputText: '{"n":1}' });
  expect((await agentOn(model, { output: { type: "object", properties: { n: {} } } }).say("Go")).text).toBe('{"n":1}');
});

test.each([
  ["a call", false, never],
  ["a stream", true, async () => ({ stream: new ReadableStream() })],
])("%s that heeds no signal still times out", async (_, stream, hang) => {
  const model = aiSdkModel({ ...giving([]), doGenerate: hang, doStream: hang }, { timeoutMs: 10, retries: 0 });
  await expect(generate(model, {}, stream)).rejects.toThrow("the server sent nothing for 0.01 s");
});

test.each([
  [Promise.resolve(giving([])), "await it first"],
  ["openai/m", "must be an Llm"],
  [undefined, "must be an Llm"],
])("what is no model is refused when the agent is made: %#", (model, message) => {
  expect(() => agentOn(model)).toThrow(message);
});

test("a missing key is a mistake in the configuration", async () => {
  vi.stubEnv("MISTRAL_API_KEY", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { url: baseURL } = await packagedModel("mistral");
  await expect(generate(aiSdkModel(createMistral({ baseURL })("m")))).rejects.toMatchObject({
    kind: "config",
    message: expect.stringContaining("MISTRAL_API_KEY"),
  });
});

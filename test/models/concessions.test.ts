import { content, providerModel, textOf } from "adk-gen";
import { expect, test } from "vitest";
import { saying, served } from "../support/apis.js";
import { generate, json, loopback } from "../support/loopback.js";
import { completion, message, response } from "../support/openai.js";

const refusal = (message, status = 400) => json({ error: { message } }, status);
const forbidden = (...loc) => json({ message: { detail: [{ loc, msg: "Extra inputs are not permitted" }] } }, 422);
const TOOLS = { tools: [{ name: "t", description: "", parameters: { type: "object" } }] };
const SCHEMA = { config: { responseSchema: { type: "object", properties: {} } } };

test.each([
  [
    "stream_options",
    "chat",
    {},
    forbidden("body", "stream_options"),
    (body) => [body.stream, body.stream_options],
    [true, undefined],
  ],
  [
    "strict",
    "chat",
    TOOLS,
    forbidden("tools", 0, "function", "strict"),
    (body) => "strict" in body.tools[0].function,
    false,
  ],
  [
    "the newer token field",
    "chat",
    { config: { maxOutputTokens: 9 } },
    forbidden("body", "max_completion_tokens"),
    (body) => [body.max_tokens, body.max_completion_tokens],
    [9, undefined],
  ],
  [
    "an output schema",
    "chat",
    SCHEMA,
    refusal("This response_format type is unavailable now"),
    (body) => [body.response_format, body.tools[0].function.name],
    [undefined, "final_answer"],
  ],
  [
    "the system role",
    "chat",
    { systemInstruction: "Help." },
    refusal("System role not supported", 500),
    (body) => body.messages,
    [{ role: "user", content: "Help.\n\nHi" }],
  ],
  [
    "a message without reasoning",
    "chat",
    { contents: [content("user", "A"), content("model", "B"), content("user", "C")] },
    refusal("The `reasoning_content` in the thinking mode must be passed back to the API."),
    (body) => body.messages[1].reasoning_content,
    " ",
  ],
  [
    "encrypted reasoning",
    "responses",
    {},
    refusal("Encrypted content is not supported with this model."),
    (body) => body.include,
    undefined,
  ],
  [
    "caching",
    "anthropic",
    { systemInstruction: "Help." },
    refusal("cache_control: Extra inputs are not permitted"),
    (body) => [body.cache_control, body.system],
    [undefined, "Help."],
  ],
  [
    "the least thinking",
    "gemini",
    { config: { reasoningEffort: "none" } },
    refusal("Thinking level MINIMAL is not supported for this model."),
    (body) => body.generationConfig.thinkingConfig,
    { thinkingLevel: "LOW" },
  ],
  [
    "any thinking level",
    "gemini",
    { config: { reasoningEffort: "low" } },
    refusal("Thinking level is not supported for this model."),
    (body) => body.generationConfig.thinkingConfig,
    { thinkingBudget: 2048 },
  ],
])("a server that refuses %s is asked without, from then on", async (_, api, request, refused, pick, sent) => {
  const { model, requests } = await served(api, refused, saying(api, "One"), saying(api, "Two"));
  for (const text of ["One", "Two"]) expect(textOf((await generate(model, request)).whole.content)).toBe(text);
  expect(requests.slice(1).map(({ body }) => pick(body))).toEqual([sent, sent]);
});

test.each([
  ["chat", refusal("Cannot use tools with stream", 500), completion({ content: "Hi" })],
  ["responses", refusal("Your organization must be verified to stream this model."), response([message("Hi")])],
  [
    "anthropic",
    refusal("Streaming is not supported."),
    { content: [{ type: "text", text: "Hi" }], stop_reason: "end_turn" },
  ],
  [
    "gemini",
    refusal("Streaming is not supported."),
    { candidates: [{ content: { parts: [{ text: "Hi" }] }, finishReason: "STOP" }] },
  ],
])("a %s server that refuses to stream is asked for a whole reply", async (api, refused, whole) => {
  const { model, requests } = await served(api, refused, json(whole));
  expect(textOf((await generate(model, {}, true)).whole.content)).toBe("Hi");
  expect(requests.map(({ url, body }) => body.stream ?? url.includes("stream"))).toEqual([true, false]);
  expect(requests[1].body.stream_options).toBeUndefined();
});

test("a server that refuses its own reasoning back is not sent it", async () => {
  const refused = refusal("'messages.1' : property 'reasoning_content' is unsupported");
  const { url, requests } = await loopback(refused, saying("chat", "Hi"));
  const replay = { source: `openai chat ${url}`, model: "m", data: { reasoning_content: "Hm" } };
  const contents = [content("user", "A"), content("model", { text: "Hm", thought: true, replay }, "B")];
  await generate(providerModel({ provider: "openai", name: "m", baseUrl: url }), { contents });
  expect(requests.map(({ body }) => body.messages[1].reasoning_content)).toEqual(["Hm", undefined]);
});

test("a change that did not help is tried once, and forgotten", async () => {
  const refused = forbidden("body", "stream_options");
  const { model, requests } = await served("chat", refused, refused, saying("chat", "Hi"));
  await expect(generate(model)).rejects.toThrow("body.stream_options: Extra inputs are not permitted");
  await generate(model);
  expect(requests.map(({ body }) => "stream_options" in body)).toEqual([true, false, true]);
});

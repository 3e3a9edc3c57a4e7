import { textOf } from "adk-gen";
import { describe, expect, test } from "vitest";
import { ChatReply } from "../../runtime/models/openai/chat-reply.js";
import { saying, served } from "../support/apis.js";
import { events, generate, json } from "../support/loopback.js";
import { chunk, completion, response } from "../support/openai.js";

const read = async (api, reply, request = {}) => (await generate((await served(api, reply)).model, request)).whole;
const candidate = (text, finishReason) => ({
  candidates: [{ content: { parts: text ? [{ text }] : [] }, finishReason }],
});
const cut = (message, spent?) =>
  json({
    ...completion(message, "length"),
    usage: spent === undefined ? undefined : { prompt_tokens: 9, completion_tokens: spent },
  });
const CAP = { maxOutputTokens: 100 };

test.each([
  ["no cap", "chat", cut({ content: "" }), {}],
  ["a cap that is far off", "chat", cut({ content: "" }, 0), CAP],
  ["Gemini's reason", "gemini", json(candidate("", "MAX_TOKENS")), {}],
  ["Anthropic's reason", "anthropic", json({ content: [], stop_reason: "model_context_window_exceeded" }), CAP],
  [
    "an incomplete response",
    "responses",
    json(response([], { incomplete_details: { reason: "max_output_tokens" } })),
    {},
  ],
])("an empty reply that ran out of tokens, with %s, is an overflow", async (_, api, reply, config) => {
  await expect(read(api, reply, { config })).rejects.toMatchObject({ code: "context_overflow" });
});

test.each([
  ["text", cut({ content: "A" }), {}],
  ["a thought", cut({ reasoning_content: "Hm" }), {}],
  ["its cap spent unseen", cut({ content: "" }, 99), CAP],
  ["a cap and no usage", cut({ content: "" }), CAP],
  ["a cap too small for any output", cut({ content: "" }, 0), { maxOutputTokens: 5 }],
  ["a cap among the provider's options", cut({ content: "" }, 100), { providerOptions: { max_tokens: 100 } }],
])("a reply that ran out of tokens, with %s, is only cut", async (_, reply, config) => {
  expect((await read("chat", reply, { config })).finishReason).toBe("MAX_TOKENS");
});

test.each(
  ["null", "FINISH_REASON_UNSPECIFIED"].flatMap((reason) => [
    [reason, "chat", [chunk({ content: "a" }, reason), chunk({ content: "b" }, "stop")]],
    [reason, "gemini", [candidate("a", reason), candidate("b", "STOP")]],
  ]),
)("the finish reason %s on %s ends nothing", async (_, api, chunks) => {
  expect(await read(api, events(chunks))).toMatchObject({ finishReason: "STOP", content: { parts: [{ text: "ab" }] } });
});

test.each([
  ["", false, "MALFORMED_FUNCTION_CALL"],
  ["Seven.", false, "STOP"],
  ["Let me check.", true, "MALFORMED_FUNCTION_CALL"],
])("%j with a promise of calls and none, where the server means it (%s), is %s", (content, meansIt, finishReason) => {
  const reply = new ChatReply({ source: "s", model: "m" }, meansIt);
  reply.addWhole(completion({ content, tool_calls: [] }, "tool_calls"));
  expect(reply.response(true).finishReason).toBe(finishReason);
});

describe.each(["chat", "responses"])("on %s, a call that is written as text", (api) => {
  const written = (text) =>
    read(api, saying(api, text), { tools: [{ name: "stock", description: "", parameters: {} }] });
  const CALL = '{"name": "stock", "arguments": {"item": "tea"}}';

  test.each([
    [`<tool_call>\n${CALL}\n</tool_call>`, 1],
    [`<tool_call>${CALL}`, 1],
    [`<tool_call>${CALL}</tool_call>\n<tool_call>${CALL}</tool_call>`, 2],
    ['<tool_call>{"parameters": {"item": "tea"}, "name": "stock"}</tool_call>', 1],
    [`[TOOL_CALLS] [${CALL}, ${CALL}]`, 2],
    ['[TOOL_CALLS]stock[ARGS]{"item":"tea"}', 1],
    ['<function=stock>{"item":"tea"}</function>', 1],
  ])("is made: %j", async (text, count) => {
    const functionCall = { name: "stock", args: { item: "tea" } };
    expect((await written(text)).content.parts).toEqual(Array(count).fill({ functionCall }));
  });

  test.each([
    '<tool_call>{"name": "stock", "arguments": {"item": </tool_call>',
    '<tool_call>{"name": "stock", "item": "tea"}</tool_call>',
    "<tool_call>\n<function=stock>\n<parameter=item>tea</parameter>\n</function>\n</tool_call>",
    '[TOOL_CALLS]stock[ARGS]{"item":',
  ])("is a slip if it cannot be read: %j", async (text) => {
    expect((await written(text)).finishReason).toBe("MALFORMED_FUNCTION_CALL");
  });

  test.each([
    '<function=price>{"item":"tea"}</function>',
    `Write <tool_call>${CALL}</tool_call>`,
    `<tool_call>${CALL}</tool_call> is the form.`,
    CALL,
  ])("stays an answer if it is quoted or not offered: %j", async (text) => {
    const { finishReason, content } = await written(text);
    expect([finishReason, textOf(content)]).toEqual(["STOP", text]);
  });
});

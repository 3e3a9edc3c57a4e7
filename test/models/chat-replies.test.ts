import { textOf } from "adk-gen";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { ArgumentText } from "../../runtime/models/openai/argument-text.js";
import { ChatCalls } from "../../runtime/models/openai/chat-calls.js";
import { ThinkTags } from "../../runtime/models/openai/think-tags.js";
import { saying, served } from "../support/apis.js";
import { answered } from "../support/histories.js";
import { events, generate, json, raw } from "../support/loopback.js";
import { chunk, completion } from "../support/openai.js";

const piece = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });
const stream = (deltas, finish = "stop") => events([...deltas.map((delta) => chunk(delta)), chunk({}, finish)]);
const read = async (reply, request = {}) => generate((await served("chat", reply)).model, request, true);
const callsOf = ({ whole }) =>
  whole.content.parts.map(({ functionCall: { name, args, malformedArgs } }) => [name, malformedArgs ?? args]);

const ONE = [["t", { n: 1 }]];
const TWO = [...ONE, ["t", { n: 2 }]];

test.each([
  ["a new id on each fragment", [piece(0, "a", "t", ""), piece(0, "b", null, '{"n":'), piece(0, "c", "", "1}")], ONE],
  [
    "a new id and the name on each",
    [piece(0, "a", "t", ""), piece(0, "b", "t", '{"n":'), piece(0, "c", "t", "1}")],
    ONE,
  ],
  ["the name on each fragment", [piece(0, "a", "t", '{"n":'), piece(0, null, "t", "1}"), piece(0, null, "t", "")], ONE],
  [
    "a new index on each fragment",
    [piece(0, "a", "t", ""), piece(1, null, null, '{"n":'), piece(2, null, null, "1}")],
    ONE,
  ],
  ["an index on the first fragment alone", [piece(0, "a", "t", '{"n":'), piece(null, null, null, "1}")], ONE],
  ["the name after the id", [piece(0, "a", null, null), piece(0, null, "t", '{"n":1}')], ONE],
  ["the name in fragments", [piece(0, "a", "get_", ""), piece(0, null, "time", "")], [["get_time", {}]]],
  ["{} before the arguments", [piece(0, "a", "t", "{}"), piece(0, null, null, '{"n":1}')], ONE],
  ["{} after the arguments", [piece(0, "a", "t", '{"n":1}'), piece(0, null, null, "{}")], ONE],
  [
    "{} within the arguments",
    [piece(0, "a", "t", '{"n":'), piece(0, null, null, "{}"), piece(0, null, null, "}")],
    [["t", { n: {} }]],
  ],
  [
    "the whole call again at the end",
    [piece(0, "a", "t", '{"n":'), piece(0, null, null, "1}"), piece(0, "a", "t", '{"n":1}')],
    ONE,
  ],
  ["an empty call at the end", [piece(0, "a", "t", '{"n":1}'), piece(1, "", "", "")], ONE],
  ["one id for every call", [piece(0, "a", "t", '{"n":1}'), piece(1, "a", "t", '{"n":2}')], TWO],
  ["one id and one index for every call", [piece(0, "a", "t", '{"n":1}'), piece(0, "a", "t", '{"n":2}')], TWO],
  ["the same call twice", [piece(0, "a", "t", '{"n":1}'), piece(0, "b", "t", '{"n":1}')], [...ONE, ...ONE]],
  [
    "calls without arguments at one index",
    [piece(0, "a", "t", ""), piece(0, "b", "u", "")],
    [
      ["t", {}],
      ["u", {}],
    ],
  ],
  [
    "fragments interleaved by id",
    [piece(0, "a", "t", ""), piece(0, "b", "t", ""), piece(0, "a", null, '{"n":1}'), piece(0, "b", null, '{"n":2}')],
    TWO,
  ],
  [
    "a broken call before a sound one",
    [piece(0, "a", "t", '{"n":'), piece(0, "b", "t", '{"n":1}')],
    [["t", '{"n":'], ...ONE],
  ],
  ["arguments encoded twice", [piece(0, "a", "t", JSON.stringify('{"n":1}'))], ONE],
  ["fenced arguments", [piece(0, "a", "t", '```json\n{"n":1}\n```')], ONE],
  ["a bare line break in a string", [piece(0, "a", "t", '{\n"code":"a\n\tb"}')], [["t", { code: "a\n\tb" }]]],
  ["arguments that are a list", [piece(0, "a", "t", [1])], [["t", "[1]"]]],
])("calls are read from %s", async (_, pieces, calls) => {
  expect(callsOf(await read(stream(pieces.map((one) => ({ tool_calls: [one] })))))).toEqual(calls);
});

test("a call that repeats its name on every fragment is not parsed for each", () => {
  const calls = new ChatCalls();
  const parse = vi.spyOn(JSON, "parse");
  for (const text of ['{"a":"', ...Array(1000).fill("f(){x}"), '"}']) calls.add(piece(0, "a", "t", text), false);
  const parsed = parse.mock.calls.length;
  parse.mockRestore();
  expect(parsed).toBe(0);
  expect(calls.parts({ source: "s", model: "m" })[0].functionCall.args).toEqual({ a: "f(){x}".repeat(1000) });
});

test("arguments are complete at their last character, and no sooner", () => {
  const text = fc.string({ unit: fc.constantFrom("{", "}", '"', "\\", "a") });
  fc.assert(
    fc.property(fc.dictionary(text, fc.oneof(text, fc.dictionary(text, text))), (value) => {
      const args = new ArgumentText();
      const states = [...JSON.stringify(value)].map((character) => {
        args.add(character);
        return args.isComplete();
      });
      expect(states.indexOf(true)).toBe(states.length - 1);
    }),
    { seed: 1 },
  );
});

test("a call is read from the older function_call field", async () => {
  const deltas = [{ name: "t", arguments: '{"n"' }, { arguments: ":1}" }].map((function_call) => ({ function_call }));
  expect(callsOf(await read(stream(deltas, "function_call")))).toEqual(ONE);
});

test.each([
  ["functions.python", ["python"], "python"],
  ["functions.python:0", ["python"], "python"],
  ["default_api:python", ["python"], "python"],
  ["python<|channel|>commentary", ["python"], "python"],
  ["functions.ruby", ["python"], "functions.ruby"],
  ["shop.python", ["python"], "shop.python"],
])("a call of %s among %j is one of %s", async (called, offered, name) => {
  const tools = offered.map((name) => ({ name, description: "", parameters: {} }));
  expect(callsOf(await read(saying("chat", "", [{ id: "a", name: called, args: {} }]), { tools }))).toEqual([
    [name, {}],
  ]);
});

const THINKING = { type: "thinking", thinking: [{ type: "text", text: "Hm" }] };

test.each([
  ["blocks", [{ content: [THINKING] }, { content: [{ type: "text", text: "Seven." }] }]],
  [
    "blocks and then a string",
    [{ content: [{ type: "reasoning", summary: [{ text: "Hm" }] }] }, { content: "Seven." }],
  ],
  ["think tags", [{ content: "\n<thi" }, { content: "nk>Hm</" }, { content: "think>\n" }, { content: "\nSeven." }]],
  ["Mistral's tags", [{ content: "[THINK]Hm[/THINK]Seven." }]],
  ["reasoning_content", [{ reasoning_content: "Hm", content: null }, { content: "Seven." }]],
  [
    "several fields at once",
    [{ reasoning: "Hm", reasoning_details: [{ type: "reasoning.text", text: "Hm" }] }, { content: "Seven." }],
  ],
])("reasoning in %s is a thought", async (_, deltas) => {
  const { whole, pieces } = await read(stream(deltas));
  const parts = [{ text: "Hm", thought: true }, { text: "Seven." }];
  expect(pieces).toEqual(parts);
  expect(whole.content.parts).toMatchObject(parts);
});

test.each([
  ["Hm\n</think>\n\nSeven.", "Seven."],
  ["Write <think>so</think>.", "Write <think>so</think>."],
  ["It ends with </think>\nalways.", "It ends with </think>\nalways."],
  ["Let me think.</think>4", "4"],
  ["Let me think.</think>\n4", "4"],
  ["Hm\n</think>4", "4"],
  ["Try\n```\n2+2\n```\n</think>\n4", "4"],
  ...[
    "It looks so\n```\n...\n</think>\n```\nStrip it.",
    "It looks so\n````\n```\n</think>\n````\nStrip it.",
    "It looks so\n~~~\nHm.</think>4\n~~~",
    "The tag is:\n</think>\nStrip it.",
    "It prints `Hm.</think>4` at times.",
    'It prints "Hm.</think>4" at times.',
    "</think> ends a thought.",
    "Split on</think>and trim.",
    "The answer is 4.</think>",
  ].map((text) => [text, text]),
  ["<thin", "<thin"],
  ["<think>Hm", ""],
])("the answer in %j is %j", async (content, answer) => {
  expect(textOf((await read(json(completion({ content })))).whole.content)).toBe(answer);
});

test("any split of a reply's text gives the same thought and answer", () => {
  const unit = fc.constantFrom("<think>", "</think>", "<", "/", "think", ">", "\n", " ", "a", "[THINK]", "[/THINK]");
  const parted = (texts: string[]) => {
    const tags = new ThinkTags([]);
    for (const text of texts) tags.add(text);
    return tags.end();
  };
  fc.assert(
    fc.property(fc.string({ unit }), (text) => void expect(parted([...text])).toEqual(parted([text]))),
    { seed: 1, numRuns: 1000 },
  );
});

test("streamed reasoning details go back as whole blocks, to their own model alone", async () => {
  const text = (more) => ({ type: "reasoning.text", index: 0, format: "f", ...more });
  const sealed = { type: "reasoning.encrypted", index: 0, data: "sealed" };
  const details = [text({ text: "H", signature: null }), text({ text: "m" }), text({ signature: "signed" }), sealed];
  const { model, requests } = await served(
    "chat",
    stream([...details.map((one) => ({ reasoning_details: [one] })), { tool_calls: [piece(0, "a", "t", "")] }]),
    saying("chat", "Done."),
    saying("chat", "Done."),
  );
  const contents = answered("Hi", (await generate(model)).whole, [{}]);
  await generate(model, { contents });
  contents[1].parts[0].replay.model = "another";
  await generate(model, { contents });
  expect(requests.slice(1).map(({ body }) => body.messages[1].reasoning_details)).toEqual([
    [text({ text: "Hm", signature: "signed" }), sealed],
    undefined,
  ]);
});

test.each([
  ...["eos", "eos_token", "end_turn", "stop_sequence", "tool_use", "STOP", "COMPLETE"].map((name) => [name, "STOP"]),
  ...["model_length", "max_tokens", "model_context_window_exceeded"].map((name) => [name, "MAX_TOKENS"]),
  ...["sensitive", "guardrail_intervened", "ERROR_TOXIC"].map((name) => [name, "SAFETY"]),
  ["function_call_filter: MALFORMED_FUNCTION_CALL", "MALFORMED_FUNCTION_CALL"],
])("the finish reason %s is %s", async (name, finishReason) => {
  const reply = events([chunk({ content: "A" }, name), chunk({}, "stop")]);
  expect((await read(reply)).whole).toMatchObject({ finishReason, content: { parts: [{ text: "A" }] } });
});

test("a reply that the server ends for a fault of its own is asked for again", async () => {
  const { model } = await served(
    "chat",
    stream([{ content: "Se" }], "insufficient_system_resource"),
    saying("chat", "Seven."),
  );
  expect(textOf((await generate(model)).whole.content)).toBe("Seven.");
});

const data = (item) => `data: ${JSON.stringify(item)}`;
const SEVEN = chunk({ content: "Seven." });
const sse = (text) => raw(text, "text/event-stream");

test.each([
  ["an end marker and no finish reason", sse(`${data(SEVEN)}\n\ndata: [DONE]\n\n`)],
  ["its usage and no finish reason", events([SEVEN, { choices: [], usage: { total_tokens: 1 } }])],
  ["no blank line at its end", sse(`: ping\n\n${data(SEVEN)}\n\n${data(chunk({}, "stop"))}`)],
  [
    "a connection lost after its end",
    (reply) => reply.writeHead(200).write(`${data(chunk({ content: "Seven." }, "stop"))}\n\n`, () => reply.destroy()),
  ],
  ["a whole message as an event", events([completion({ content: "Seven." })])],
  ["the whole message again at its end", events([SEVEN, completion({ content: "Seven." })])],
  ["a whole body labelled as a stream", sse(`\n\n${JSON.stringify(completion({ content: "Seven." }, null))}`)],
  ["a body encoded twice", json(JSON.stringify(completion({ content: "Seven." })))],
])("a reply with %s is used", async (_, reply) => {
  expect((await read(reply)).whole).toMatchObject({ finishReason: "STOP", content: { parts: [{ text: "Seven." }] } });
});

const COUNTS = { prompt_tokens: 10, completion_tokens: 5 };

test.each([
  ["no total", { usage: COUNTS }, {}],
  ["Groq's own field", { x_groq: { usage: COUNTS } }, {}],
  ["a place in the choice", { choices: [{ usage: COUNTS }] }, {}],
  ["the names of Responses", { usage: { input_tokens: 10, output_tokens: 5 } }, {}],
  ["DeepSeek's cache", { usage: { ...COUNTS, prompt_cache_hit_tokens: 4 } }, { cachedContentTokenCount: 4 }],
  ["Mistral's cache", { usage: { ...COUNTS, num_cached_tokens: 4 } }, { cachedContentTokenCount: 4 }],
  [
    "OpenRouter's cache",
    { usage: { ...COUNTS, prompt_tokens_details: { cache_write_tokens: 4 } } },
    { cacheCreationTokenCount: 4 },
  ],
  [
    "reasoning within the completion",
    { usage: { ...COUNTS, completion_tokens_details: { reasoning_tokens: 2 } } },
    { candidatesTokenCount: 3, thoughtsTokenCount: 2 },
  ],
  [
    "reasoning beside the completion",
    { usage: { ...COUNTS, total_tokens: 35, completion_tokens_details: { reasoning_tokens: 20 } } },
    { thoughtsTokenCount: 20, totalTokenCount: 35 },
  ],
])("usage with %s is read", async (_, last, more) => {
  const { whole } = await read(events([chunk({ content: "A" }, "stop"), last]));
  expect(whole.usage).toEqual({ promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15, ...more });
});

import { content, inlineData, modelAgent } from "adk-gen";
import { expect, test } from "vitest";
import { ollamaAddress } from "../../runtime/models/environment.js";
import { runnerOf, tool } from "../support/agents.js";
import { events, generate, json } from "../support/loopback.js";
import { chunk, completion, message, openAi, response } from "../support/openai.js";

const CHAT = { api: "chat" };
const closed = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
const agentOn = (model, options = {}) =>
  runnerOf(modelAgent({ name: "a", model, instruction: "Help.", tools: [tool("t", (args) => args)], ...options }));

test("Responses replays reasoning from its done event, with the call's own ids, and stores nothing", async () => {
  const reasoning = { type: "reasoning", id: "rs_1", summary: [] };
  const call = { type: "function_call", id: "fc_1", call_id: "call_1", name: "t", arguments: "" };
  const items = [{ ...reasoning, encrypted_content: "whole" }, message("Checking.", { phase: "commentary" }), call];
  const { model, requests } = await openAi(
    {},
    events([
      { type: "response.output_item.added", item: { ...reasoning, encrypted_content: "who" } },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: response([]) },
    ]),
    events([
      { type: "response.output_text.delta", delta: "Done." },
      {
        type: "response.completed",
        response: response([message("Done.")], {
          usage: {
            input_tokens: 5,
            output_tokens: 7,
            total_tokens: 12,
            output_tokens_details: { reasoning_tokens: 4 },
          },
        }),
      },
    ]),
  );
  const runner = agentOn(model);
  expect((await runner.say("Go", { stream: true })).text).toBe("Done.");
  expect(requests[1].body).toEqual({
    model: "m",
    instructions: "Help.",
    stream: true,
    store: false,
    include: ["reasoning.encrypted_content"],
    tools: [{ type: "function", name: "t", description: "", parameters: { type: "object" }, strict: false }],
    input: [
      { role: "user", content: [{ type: "input_text", text: "Go" }] },
      items[0],
      expect.objectContaining({ id: "msg_1", phase: "commentary", role: "assistant" }),
      { ...call, arguments: "{}" },
      { type: "function_call_output", call_id: "call_1", output: "{}" },
    ],
  });
  expect((await runner.events()).at(-1).usageMetadata).toEqual({
    promptTokenCount: 5,
    candidatesTokenCount: 3,
    thoughtsTokenCount: 4,
    totalTokenCount: 12,
  });
});

test("reasoning goes back only to its own source, and only with the item that followed it", async () => {
  const { model, requests } = await openAi({}, json(response([message("Hi")])));
  const thought = (source) => ({
    text: "Hm",
    thought: true,
    replay: { source, model: "m", data: { type: "reasoning", encrypted_content: "x" } },
  });
  await generate(model, {
    contents: [content("model", thought("gemini"), "One"), content("model", thought("openai responses"))],
  });
  expect(requests[0].body.input).toEqual([{ role: "assistant", content: "One" }]);
});

test("Responses replays the work of the server's own tool, after the reasoning that led to it", async () => {
  const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "x" };
  const search = { type: "web_search_call", id: "ws_1", status: "completed", action: { type: "search", query: "tea" } };
  const { model, requests } = await openAi(
    {},
    json(response([reasoning, search, message("Tea.")])),
    json(response([])),
  );
  const runner = agentOn(model, { settings: { providerOptions: { include: ["web_search_call.results"] } } });
  await runner.say("Go");
  await generate(model, { contents: (await runner.events()).map((event) => event.content) });
  expect(requests[0].body.include).toEqual(["reasoning.encrypted_content", "web_search_call.results"]);
  expect(requests[1].body.input.slice(1)).toMatchObject([reasoning, search, { id: "msg_1" }]);
});

test("strict is always sent, and is true only for a schema that strict mode takes as it is", async () => {
  const { model, requests } = await openAi({}, json(response([])));
  const node = closed({ next: { anyOf: [{ $ref: "#/$defs/Node" }, { type: "null" }] } });
  const schemas = [
    { ...node, $defs: { Node: node } },
    closed({ a: { type: "string" } }, []),
    closed({ a: {} }),
    closed({ a: { type: "object", additionalProperties: { type: "string" } } }),
  ];
  await generate(model, { tools: schemas.map((parameters) => ({ name: "t", description: "", parameters })) });
  expect(requests[0].body.tools.map(({ strict }) => strict)).toEqual([true, false, false, false]);
});

test("an output that is not an object is wrapped for the API, and unwrapped", async () => {
  const { model, requests } = await openAi({}, json(response([message('{"value":[1]}')])));
  const output = { type: "array", items: { type: "integer" } };
  expect((await agentOn(model, { output }).say("Go")).output).toEqual([1]);
  expect(requests[0].body.text.format).toMatchObject({ schema: closed({ value: output }), strict: true });
});

test("a compatible server gives its output through a tool when it has other tools", async () => {
  const calling = (...names) =>
    json(
      completion({ tool_calls: names.map((name) => ({ id: "0", function: { name, arguments: '{"n":1}' } })) }, "stop"),
    );
  const { model, requests } = await openAi(
    { provider: "ollama" },
    calling("final_answer", "t"),
    calling("final_answer"),
  );
  const runner = agentOn(model, {
    output: { $ref: "#/$defs/N", $defs: { N: closed({ n: { type: "integer" } }) } },
    settings: { maxOutputTokens: 9 },
  });
  expect((await runner.say("Go")).output).toEqual({ n: 1 });
  expect(await runner.results()).toEqual([{ n: 1 }]);
  expect(requests[0]).toMatchObject({
    url: "/v1/chat/completions",
    body: { max_tokens: 9, tools: [{}, { function: { parameters: closed({ n: { type: "integer" } }) } }] },
  });
  expect(requests[0].body).not.toHaveProperty("response_format");
});

test.each([
  [
    "fragments by index, from 1",
    [
      { index: 1, id: "a", function: { name: "t", arguments: '{"n":1' } },
      { index: 2, id: "b", function: { name: "t" } },
      { index: 1, function: { arguments: "2}" } },
    ],
  ],
  [
    "one index for every call",
    [
      { index: 0, id: "a", function: { name: "t", arguments: '{"n":12}' } },
      { index: 0, id: "b", function: { name: "t", arguments: "{}" } },
    ],
  ],
  [
    "no index and no id",
    [{ function: { name: "t", arguments: { n: 12 } } }, { id: "", function: { name: "t", arguments: "" } }],
  ],
])("Chat's parallel calls are read from %s", async (_, pieces) => {
  const { model, requests } = await openAi(
    CHAT,
    events([{ choices: [] }, ...pieces.map((piece) => chunk({ tool_calls: [piece] })), chunk({}, "stop")]),
    events([chunk({ content: "Done." }, "stop")]),
  );
  const runner = agentOn(model);
  await runner.say("Go", { stream: true });
  expect(await runner.results()).toEqual([{ n: 12 }, {}]);
  const [, , assistant, ...results] = requests[1].body.messages;
  expect(results.map(({ tool_call_id }) => tool_call_id)).toEqual(assistant.tool_calls.map(({ id }) => id));
  expect(new Set(results.map(({ tool_call_id }) => tool_call_id)).size).toBe(2);
});

test("broken arguments go back to the model as an error", async () => {
  const { model } = await openAi(
    CHAT,
    json(completion({ tool_calls: [{ id: "a", function: { name: "t", arguments: '{"n":' } }] })),
    json(completion({ content: "Sorry." })),
  );
  const runner = agentOn(model);
  await runner.say("Go");
  expect(await runner.results()).toEqual([{ error: 'the arguments for t are not a JSON object: {"n":' }]);
});

const CUT_CALL = { tool_calls: [{ index: 0, id: "a", function: { name: "t", arguments: "{}" } }] };

test.each([
  ["a token cap", CHAT, events([chunk(CUT_CALL, "length")]), "MAX_TOKENS"],
  ["a refusal", CHAT, events([chunk({ refusal: "No." }, "stop")]), "it refused: No."],
  ["an unknown reason", CHAT, events([chunk({ content: "A" }, "abort")]), "OTHER (abort)"],
  ["a cut stream", CHAT, events([chunk({ content: "A", ...CUT_CALL })]), "ended before the reply was complete"],
  [
    "a cut stream",
    {},
    events([{ type: "response.output_text.delta", delta: "A" }]),
    "ended before the reply was complete",
  ],
  ["a flat error", {}, events([{ type: "error", code: "bad", message: "Broken." }]), "Broken."],
  [
    "a failure",
    {},
    events([{ type: "response.failed", response: response([], { status: "failed", error: { message: "Broken." } }) }]),
    "Broken.",
  ],
  [
    "an incomplete reply",
    {},
    events([
      {
        type: "response.incomplete",
        response: response([message("A")], { status: "incomplete", incomplete_details: { reason: "steered" } }),
      },
    ]),
    "steered",
  ],
  [
    "a refusal",
    {},
    events([
      {
        type: "response.completed",
        response: response([{ type: "message", content: [{ type: "refusal", refusal: "No." }] }]),
      },
    ]),
    "it refused: No.",
  ],
])("%s (%j) is no finished answer, and runs no tool", async (_, declaration, reply, reason) => {
  const runner = agentOn((await openAi(declaration, reply)).model);
  await expect(runner.say("Go", { stream: true })).rejects.toMatchObject({
    kind: "model",
    message: expect.stringContaining(reason),
  });
  expect(await runner.results()).toEqual([]);
  expect((await runner.events()).filter(({ finishReason }) => finishReason === "STOP")).toEqual([]);
});

test("another server's Responses API is trusted with neither the output schema nor the cap", async () => {
  const { model, requests } = await openAi(
    { provider: "ollama", api: "responses" },
    json(response([message("Par")], { usage: { output_tokens: 5 } })),
  );
  const { whole } = await generate(model, { config: { maxOutputTokens: 5, responseSchema: closed({}) } });
  expect([whole.finishReason, requests[0].body.text, requests[0].body.tools[0].name]).toEqual([
    "MAX_TOKENS",
    undefined,
    "final_answer",
  ]);
});

test("media that was refused once does not fail every later turn", async () => {
  const { model, requests } = await openAi({}, json(response([message("Go on.")])));
  const runner = agentOn(model);
  const sound = (mimeType) => content("user", "Listen", inlineData(mimeType, Uint8Array.of(1)));
  for (const mimeType of ["audio/wav", "audio/wav", "video/mp4"])
    await expect(runner.say(sound(mimeType))).rejects.toThrow(`does not take ${mimeType}`);
  expect((await runner.say("Never mind")).text).toBe("Go on.");
  expect(JSON.stringify(requests[0].body.input).match(/file \(\S+\) is left out/g)).toHaveLength(3);
});

test("media and settings that an API lacks are errors, before any request", async () => {
  const responses = await openAi({});
  const ollama = await openAi({ provider: "ollama" });
  const holding = (mimeType) => ({ contents: [content("user", inlineData(mimeType, Uint8Array.of(1)))] });
  await expect(generate(responses.model, holding("audio/wav"))).rejects.toThrow(
    "Responses API does not take audio/wav data",
  );
  await expect(generate(responses.model, { config: { seed: 1 } })).rejects.toThrow("has no setting seed");
  await expect(generate(ollama.model, holding("application/pdf"))).rejects.toThrow(
    "Ollama does not take application/pdf",
  );
  expect([responses.requests, ollama.requests]).toEqual([[], []]);
});

test.each([
  [undefined, "http://127.0.0.1:11434/v1"],
  ["box", "http://box:11434/v1"],
  ["box:80", "http://box/v1"],
  ["https://box/ollama/", "https://box/ollama/v1"],
  ["http://box:1/v1", "http://box:1/v1"],
])("OLLAMA_HOST %s", (host, address) => {
  expect(ollamaAddress(host)).toBe(address);
});

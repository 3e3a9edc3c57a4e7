import { content, customAgent, fileData, type Llm, modelAgent, providerModel, sequenceAgent, textOf } from "adk-gen";
import { describe, expect, test } from "vitest";
import { runnerOf, tool } from "../support/agents.js";
import { APIS, eventsOf, saying, served } from "../support/apis.js";
import { answered, foreignHistory, HEIC, JPEG, PNG } from "../support/histories.js";
import { events, generate, loopback, raw } from "../support/loopback.js";
import { STRICT, strictProvider } from "../support/strict-providers.js";

const XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const TOOL = { name: "t", description: "", parameters: { type: "object" } } as const;
const file = (mimeType, data) => ({ inlineData: { mimeType, data } });
const called = (name, args, response, ...attached) => [
  content("user", "Go"),
  content("model", { functionCall: { id: "adk-1", name, args } }),
  content("tool", { functionResponse: { id: "adk-1", name, response } }, ...attached),
];
const earlier = (...parts) => [content("user", ...parts), content("model", "Yes."), content("user", "Hello")];

describe.each(APIS)("on %s", (api) => {
  const strict = () => strictProvider(api, { reply: () => ({ text: "Hi" }) });

  test.each([
    ["another provider's history", foreignHistory],
    ["a $ref in a result", called("t", {}, { schema: [{ $ref: "#/a" }] })],
    ["a call of a strange name", called("functions.python", {}, { error: "no such tool" })],
    ["a call of no name", called("", {}, { error: "no such tool" })],
    ["a call of a long name", called("9".repeat(300), {}, { error: "no such tool" })],
    ["a user's message after a result", [...called("t", {}, {}), content("user", "Hello")]],
    ["a tool's image", called("t", {}, {}, file("image/png", PNG))],
    ["lone surrogates", [...called("t", { "\ud800": "\udc00" }, { a: "\ud83d" }), content("user", "\\\ud83d")]],
    ["blank text", [content("user", " "), content("model", "\n"), content("user", "")]],
    ["an empty text file", earlier(file("text/plain", ""))],
    ["an empty image", earlier(file("image/png", ""))],
    ["a HEIC image", earlier(file("image/heic", HEIC))],
    ["a TIFF image", earlier(file("image/tiff", "SUkqAA=="))],
    ["an image that is none", earlier(file("image/png", btoa("<html>")))],
    ["a spreadsheet", earlier(file(XLSX, "UEs="))],
    ["a file on this host", earlier(fileData("image/png", "file:///a.png"))],
    ["a model's image", [content("user", "Draw"), content("model", file("image/png", PNG)), content("user", "Hello")]],
  ])("%s is sent in a form that is not refused", async (_, contents) => {
    const { model, refusals } = await strict();
    expect(textOf((await generate(model, { contents, tools: [TOOL] })).whole.content)).toBe("Hi");
    expect(refusals).toEqual([]);
  });

  test("the escape of a surrogate, written out as text, is sent as it is", async () => {
    const { model } = await strictProvider(api, { reply: ({ lastUserText }) => ({ text: lastUserText }) });
    const { whole } = await generate(model, { contents: [content("user", "\\ud83d 😀 \ud83d")] });
    expect(textOf(whole.content)).toBe("\\ud83d 😀 \ufffd");
  });

  test.each(["image/png", "IMAGE/JPG; q=1", "application/octet-stream"])(
    "a JPEG called %s is sent as one",
    async (type) => {
      const { model, requests } = await strict();
      await generate(model, { contents: [content("user", file(type, JPEG))] });
      expect(JSON.stringify(requests[0].body)).toContain("image/jpeg");
    },
  );

  test.each([
    [file(XLSX, "UEs="), `${XLSX} data`],
    [file("image/png", ""), "an empty file of type image/png"],
  ])("the user's own %j is an error before any request", async (part, words) => {
    const { model, requests } = await strict();
    await expect(generate(model, { contents: [content("user", "Read", part)] })).rejects.toMatchObject({
      code: "unsupported_media",
      message: expect.stringContaining(`does not take ${words}`),
    });
    expect(requests).toEqual([]);
  });

  test("a later step of a workflow goes on past a file that the step before it made", async () => {
    const maker = customAgent({ name: "maker", run: () => [{ content: content("model", file(XLSX, "UEs=")) }] });
    const reader = modelAgent({ name: "reader", model: (await strict()).model, instruction: "" });
    expect((await runnerOf(sequenceAgent({ name: "both", agents: [maker, reader] })).say("Go")).text).toBe("Hi");
  });

  test("a request past the context, and a filtered one, say so", async () => {
    const { model } = await strictProvider(api, { contextTokens: 200, reply: () => ({}) });
    const asking = (text) => generate(model, { contents: [content("user", text)] });
    await expect(asking("word ".repeat(200))).rejects.toMatchObject({ code: "context_overflow" });
    await expect(asking("FORBIDDEN")).rejects.toMatchObject({ code: "request_refused" });
  });

  test("a session goes on past a message that a filter refused", async () => {
    const runner = runnerOf(modelAgent({ name: "a", model: (await strict()).model, instruction: "" }));
    await expect(runner.say("FORBIDDEN")).rejects.toMatchObject({ code: "request_refused" });
    expect((await runner.say("Hello")).text).toBe("Hi");
  });

  test("each step's request is a prefix of the next", async () => {
    const { model, requests } = await strictProvider(api, {
      reply: () =>
        requests.length % 3 === 0 ? { text: "Done." } : { calls: [{ name: "t", args: { n: requests.length } }] },
    });
    const runner = runnerOf(modelAgent({ name: "a", model, instruction: "Help.", tools: [tool("t", (args) => args)] }));
    await runner.say("One");
    await runner.say("Two");
    const steps = requests.map(({ body: { messages, input, contents, ...head } }) => ({
      head,
      list: messages ?? input ?? contents,
    }));
    expect(steps).toHaveLength(6);
    for (const [index, { head, list }] of steps.slice(1).entries()) {
      const before = steps[index];
      expect(JSON.stringify({ head, list: list.slice(0, before.list.length) })).toBe(JSON.stringify(before));
    }
  });

  test("a reply names its id and model, and one that is cut keeps its text and usage", async () => {
    const { model } = await strictProvider(api, { reply: () => ({ text: "Par", finish: "length" }) });
    expect((await generate(model)).whole).toMatchObject({
      content: { parts: [{ text: "Par" }] },
      finishReason: "MAX_TOKENS",
      usage: { candidatesTokenCount: 5 },
      responseId: expect.stringMatching(/1$/),
      modelVersion: "strict-1",
    });
  });

  test("an integer past 2⁵³ is exact, and goes back so", async () => {
    const { body, end } = eventsOf(api, "", [{ id: "a", name: "t", args: { n: 424242 } }]);
    const text = [...body, ...end].map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
    const reply = raw(text.replaceAll("424242", "9007199254740993"), "text/event-stream");
    const { model, requests } = await served(api, reply, saying(api, "Hi"));
    const { whole } = await generate(model);
    expect(whole.content.parts[0].functionCall.args).toEqual({ n: "9007199254740993" });
    await generate(model, { contents: answered("Hi", whole, [{}]) });
    expect(JSON.stringify(requests[1].body)).toContain("9007199254740993");
  });

  test("provider options add their tools to the agent's", async () => {
    const { model, requests } = await served(api, saying(api, "Hi"));
    await generate(model, { tools: [TOOL], config: { providerOptions: { tools: [{ type: "search" }] } } });
    expect(requests[0].body.tools.map((sent) => JSON.stringify(sent))).toEqual([
      expect.stringContaining('"name":"t"'),
      '{"type":"search"}',
    ]);
  });

  test("an address keeps its query", async () => {
    const { url, requests } = await loopback(saying(api, "Hi"));
    const baseUrl = `${url}/deployments/d?api-version=2025-04-01`;
    await generate(
      providerModel({ ...STRICT[api].declaration, apiKeyEnv: undefined, ...(api === "responses" && { api }), baseUrl }),
    );
    expect(requests[0].url).toMatch(/^\/deployments\/d\/[\w/:]+\?(alt=sse&)?api-version=2025-04-01$/);
  });

  test("the provider streams though the caller does not, so a lost stream is tried again", async () => {
    const { model, requests } = await served(api, events(eventsOf(api, "Lost").body), saying(api, "Hi"));
    const { whole, pieces } = await generate(model);
    expect([pieces, textOf(whole.content)]).toEqual([[{ text: "Lost" }], "Hi"]);
    expect(requests.map(({ url, body }) => body.stream ?? url.includes("stream"))).toEqual([true, true]);
  });

  test.each([
    ["stopped", false, undefined],
    ["given up", false, undefined],
    ["given up", true, { type: "array" } as const],
  ])("the unseen text of a reply that is %s is stored (stream: %s, output: %j)", async (how, stream, output) => {
    const controller = new AbortController();
    const { body } = eventsOf(api, "Par");
    const { model } = await served(api, events(how === "stopped" ? body : [...body, { error: "Broken." }], "stalls"));
    const stopping: Llm = {
      name: "m",
      async *generateContent(request, options) {
        for await (const response of model.generateContent(request, options)) {
          yield response;
          if (how === "stopped") controller.abort();
        }
      },
    };
    const runner = runnerOf(modelAgent({ name: "a", model: stopping, instruction: "", output }));
    await expect(runner.say("Go", { stream, signal: controller.signal })).rejects.toThrow();
    const [, stored] = await runner.events();
    expect(stored).toMatchObject({ content: content("model", "Par"), turnComplete: false });
    expect(stored.usageMetadata?.promptTokenCount).toBe(api === "gemini" || api === "anthropic" ? 7 : undefined);
  });
});

describe.each(["anthropic", "gemini"] as const)("a parameter whose name %s refuses", (api) => {
  test("is renamed, and mapped back", async () => {
    const properties = { $filter: { type: "string" }, filter: { type: "string" }, "ids[]": { type: "array" } } as const;
    const tools = [{ ...TOOL, parameters: { type: "object", properties, required: ["$filter"] } } as const];
    const args = { filter_2: "a", filter: "b", ids: [1] };
    const { model, requests } = await strictProvider(api, { reply: () => ({ calls: [{ name: "t", args }] }) });
    const { whole } = await generate(model, { tools });
    expect(whole.content.parts[0].functionCall.args).toEqual({ $filter: "a", filter: "b", "ids[]": [1] });
    await generate(model, { tools, contents: answered("Hi", whole, [{}]) });
    const sent = JSON.stringify(requests[1].body);
    expect(sent).toContain('"required":["filter_2"]');
    expect(sent).toContain(JSON.stringify(args));
  });
});

test.each([
  ["chat", '{"choices":[{"message":{"tool_calls":[{"function":{"name":"t","arguments":ARGS}}]}}]}'],
  ["gemini", '[{"candidates":[{"content":{"parts":[{"functionCall":{"name":"t","args":ARGS}}]}}]}]'],
  ["anthropic", '{"content":[{"type":"tool_use","id":"a","name":"t","input":ARGS}]}'],
  ["responses", '{"output":[{"type":"function_call","call_id":"a","name":"t","arguments":ARGS}]}'],
])("a whole body from %s, with no finish reason, gives its call exactly", async (api, body) => {
  const { model } = await served(api, raw(body.replace("ARGS", '{"n":-9007199254740993}'), "application/json"));
  expect((await generate(model, {}, true)).whole).toMatchObject({
    finishReason: "STOP",
    content: { parts: [{ functionCall: { args: { n: "-9007199254740993" } } }] },
  });
});

test("a wrapped output is read from its fence, exactly", async () => {
  const { model } = await served("chat", saying("chat", '```json\n{"value":[9007199254740993]}\n```'));
  const { whole } = await generate(model, { config: { responseSchema: { type: "array" } } });
  expect(textOf(whole.content)).toBe('["9007199254740993"]');
});

test("a model's secrets are its keys, before any call", () => {
  const env = { GOOGLE_API_KEY: "one", GEMINI_API_KEY: "two", OWN: "three" };
  expect(providerModel("gemini/m", { env }).secrets()).toEqual(["one", "two"]);
  expect(providerModel({ provider: "gemini", name: "m", apiKeyEnv: "OWN" }, { env }).secrets()).toEqual(["three"]);
});

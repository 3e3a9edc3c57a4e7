import { type Llm, modelAgent, providerModel, pythonTool, toolset } from "adk-gen";
import { expect, test } from "vitest";
import { webSearch } from "../../runtime/tools/built-in.js";
import { runnerOf, scripted, tool } from "../support/agents.js";
import { generate } from "../support/loopback.js";
import { PAGE } from "../support/strict/rules.js";
import { strictProvider } from "../support/strict-providers.js";

const SEARCH_TOOLS = {
  responses: { type: "web_search" },
  gemini: { googleSearch: {} },
  anthropic: { type: "web_search_20250305", name: "web_search" },
};
const APIS = ["responses", "gemini", "anthropic"] as const;

const searcher = (model: Llm, options = {}) =>
  runnerOf(modelAgent({ name: "a", model, instruction: "", tools: [webSearch, tool("t", () => 1)], ...options }));
const pagesIn = ({ body }) => JSON.stringify(body).match(/pageFor\w+/g) ?? [];

test.each(APIS)(
  "%s searches by itself, the event keeps the sources, and the search goes back in a later turn",
  async (api) => {
    const { model, requests, refusals } = await strictProvider(api, {
      reply: () => ({ text: "At noon.", searches: true }),
    });
    const runner = searcher(model, { instruction: "It is {day?}." });
    expect((await runner.say("High tide?")).text).toBe("At noon.");
    await runner.say("And then?", { state: { day: "Monday" } });
    expect(requests[0].body.tools).toEqual([expect.anything(), SEARCH_TOOLS[api]]);
    expect((await runner.events())[1].sources).toEqual([PAGE]);
    expect([pagesIn(requests[1]).length, refusals]).toEqual([1, []]);
  },
);

test.each(APIS.flatMap((first) => APIS.filter((other) => other !== first).map((second) => [first, second] as const)))(
  "a search of %s outlasts a fallback to %s, and each is sent only its own",
  async (first, second) => {
    const step = { text: "Found.", searches: true, calls: [{ name: "t" }] };
    const backup = await strictProvider(second, { reply: () => step });
    const answers = [step, { status: 500 }, { text: "Done." }];
    const main = await strictProvider(first, {
      reply: () => answers.shift(),
      declaration: { retries: 0, fallback: [backup.model] },
    });
    expect((await searcher(main.model).say("Go")).text).toBe("Done.");
    expect(pagesIn(backup.requests[0])).toEqual([]);
    expect(pagesIn(main.requests[2]).map((page) => page.toLowerCase())).toEqual([`pagefor${first}`]);
    expect([...main.refusals, ...backup.refusals]).toEqual([]);
  },
);

test.each(["gemini", "anthropic"] as const)(
  "%s gives an output after a search, and names what it found",
  async (api) => {
    const calls = [{ name: "final_answer", args: { hour: 12 } }];
    const { model } = await strictProvider(api, { reply: () => ({ searches: true, calls }) });
    const output = {
      type: "object",
      properties: { hour: { type: "integer" } },
      required: ["hour"],
      additionalProperties: false,
    };
    const runner = searcher(model, { tools: [webSearch], output });
    expect((await runner.say("When?")).output).toEqual({ hour: 12 });
    expect((await runner.events())[1].sources).toEqual([PAGE]);
  },
);

test("Anthropic is sent no half of a search, no citation of a page that is gone, and no call before a result", async () => {
  const { model, requests, refusals } = await strictProvider("anthropic", {
    reply: () => ({ text: "At noon.", searches: true }),
  });
  const config = { webSearch: true };
  const [use, result, cited] = (await generate(model, { config })).whole.content.parts;
  const call = { functionCall: { id: "c1", name: "t", args: {} } };
  const hi = { role: "user", parts: [{ text: "Hi" }] };
  const answer = { role: "tool", parts: [{ functionResponse: { id: "c1", name: "t", response: {} } }] };
  const reply = (...parts) => ({ role: "model", parts });
  const sent = async (...contents) => {
    await generate(model, { config, contents: [hi, ...contents] });
    return requests
      .at(-1)
      .body.messages.flatMap(({ role, content }) =>
        role === "user" ? [] : content.map(({ type, citations }) => (citations ? "cited" : type)),
      );
  };
  expect(await sent(reply(use, call), answer)).toEqual(["server_tool_use", "tool_use"]);
  expect(await sent(reply(use, call), answer, reply(result, cited), hi)).toEqual([
    "server_tool_use",
    "tool_use",
    "web_search_tool_result",
    "cited",
  ]);
  expect(await sent(reply(use, call), answer, reply({ text: "A fallback's." }), hi)).toEqual(["tool_use", "text"]);
  expect(await sent(reply(result, cited), hi)).toEqual(["text"]);
  expect(await sent(reply(call, use, result), answer)).toEqual([
    "server_tool_use",
    "web_search_tool_result",
    "tool_use",
  ]);
  expect(refusals).toEqual([]);
});

test("a toolset offers the search only when it is selected", async () => {
  const { model, requests } = await strictProvider("responses", { reply: () => ({ text: "Hi." }) });
  const select = ({ state }) => (state.get("online") ? ["web_search"] : []);
  const runner = searcher(model, { tools: [toolset({ name: "web", tools: [webSearch], select })] });
  await runner.say("Hi");
  await runner.say("Hi", { state: { online: true } });
  expect(requests.map(({ body }) => body.tools)).toEqual([undefined, [SEARCH_TOOLS.responses]]);
});

test("a model, a fallback or a sandbox that cannot search is refused when it is made", () => {
  expect(() => searcher(providerModel("ollama/m"))).toThrow('"a" cannot use ollama/m: Ollama has no web_search');
  const fallback = [providerModel({ provider: "openai", name: "m", api: "chat" })];
  expect(() => searcher(providerModel({ provider: "gemini", name: "m", fallback }))).toThrow(
    '"a" cannot fall back to openai/m: the Chat Completions API has no web_search',
  );
  expect(() => pythonTool({ functions: [webSearch] })).toThrow("is run by a model's provider, so code cannot call it");
});

test("a script runs beside the search, and a tool of one's own may have its name", async () => {
  const replies = [{ call: "web_search" }, { echo: true as const }];
  const beside = scripted("a", replies, { tools: [webSearch] });
  expect((await runnerOf(beside).say("Hi")).text).toContain("run by the model's provider");
  const own = scripted("a", replies, { tools: [tool("web_search", () => "mine")] });
  expect((await runnerOf(own).say("Hi")).text).toBe('{"result":"mine"}');
  expect([beside, own].map(({ requests }) => [requests[0].tools.length, requests[0].config.webSearch])).toEqual([
    [0, true],
    [1, undefined],
  ]);
});

import {
  customAgent,
  InMemoryStore,
  javascriptTool,
  type Llm,
  loopAgent,
  mapAgent,
  modelAgent,
  parallelAgent,
  type Script,
  scriptedModel,
  sequenceAgent,
} from "adk-gen";
import { expect, test } from "vitest";
import { totalUsage } from "../../runtime/core/usage.js";
import { runnerOf, tool } from "../support/agents.js";
import { strictProvider } from "../support/strict-providers.js";

const PRICE = { input: 2000, cachedInput: 500, output: 10_000 };
/** It is 100 tokens. */
const USAGE = { promptTokenCount: 80, cachedContentTokenCount: 13, candidatesTokenCount: 15, thoughtsTokenCount: 5 };
const COST = (67 * 2000 + 13 * 500 + 20 * 10_000) / 1e6;

/** Agents on one script, each of whose replies has `USAGE`. `asked` names the agent of each model call. */
function metered(script: Script) {
  const scripted = scriptedModel(script);
  const asked: string[] = [];
  const model: Llm = {
    name: "metered",
    price: PRICE,
    async *generateContent(request, options) {
      asked.push(options.caller.agentName);
      for await (const response of scripted.generateContent(request, options)) yield { ...response, usage: USAGE };
    },
  };
  return {
    asked,
    model,
    agent: (name: string, options = {}) => modelAgent({ name, model, instruction: "", ...options }),
  };
}

const times = <T>(count: number, reply: T): T[] => Array(count).fill(reply);
const consult = (call: string) => ({ call, args: { request: "Go" } });
const OK = { text: "OK" };

test("usage counts the agents beneath and a reply that was corrected, with reasoning as output", async () => {
  const { agent } = metered({ a: [consult("b"), OK], b: [{ text: "" }, OK] });
  const runner = runnerOf(agent("a", { tools: [agent("b")] }));
  const { usage } = await runner.say("Hi");
  expect(usage).toEqual({
    inputTokens: 320,
    cachedInputTokens: 52,
    outputTokens: 80,
    modelCalls: 4,
    cost: expect.closeTo(4 * COST),
  });
  const events = await runner.events();
  expect(totalUsage(events)).toEqual(usage);
  expect(events[1]).toMatchObject({ modelVersion: "metered", usageMetadata: { cost: expect.closeTo(COST) } });
});

test("one model with no price leaves the cost out", async () => {
  const { agent, model } = metered({ a: [OK], b: [OK] });
  const agents = [agent("a"), agent("b", { model: { ...model, price: undefined } })];
  const { usage } = await runnerOf(sequenceAgent({ name: "both", agents })).say("Hi");
  expect(usage).toEqual({ inputTokens: 160, cachedInputTokens: 26, outputTokens: 40, modelCalls: 2 });
});

test("a hook neither adds to the usage nor hides it", async () => {
  const { agent } = metered({ b: [OK] });
  const reply = () => ({ content: { role: "model", parts: [{ text: "Hooked" }] }, usage: { promptTokenCount: 1 } });
  const agents = [agent("a", { hooks: { beforeModel: [reply] } }), agent("b", { hooks: { afterModel: [reply] } })];
  const { usage } = await runnerOf(sequenceAgent({ name: "both", agents })).say("Hi");
  expect(usage).toMatchObject({ inputTokens: 80, modelCalls: 1, cost: expect.closeTo(COST) });
});

test("a compaction's own calls count", async () => {
  const reply = ({ lastUserText }) => ({ text: lastUserText.includes("Summarise") ? "Summary." : "word ".repeat(300) });
  const { model, requests, refusals } = await strictProvider("anthropic", {
    contextTokens: 3000,
    reply,
    declaration: { price: { input: 0, output: 1e6 } },
  });
  const runner = runnerOf(modelAgent({ name: "a", model, instruction: "" }));
  const usages = [];
  for (let turn = 0; turn < 10; turn++) usages.push((await runner.say("More")).usage);
  const answered = requests.length - refusals.length;
  expect(answered).toBeGreaterThan(11);
  expect(usages.reduce((sum, { modelCalls }) => sum + modelCalls, 0)).toBe(answered);
  expect(usages.reduce((sum, { cost }) => sum + cost, 0)).toBe(5 * answered);
});

test("a limit fails the run before the next model call, and the next turn starts from zero", async () => {
  const { agent, asked } = metered({ a: [...times(3, { call: "t" }), OK] });
  const runner = runnerOf(agent("a", { tools: [tool("t", () => 1)], limits: { tokens: 250 } }));
  await expect(runner.say("Hi")).rejects.toMatchObject({
    code: "token_limit",
    message: '"a" has used 300 tokens, and its limit is 250; raise limits.tokens if it needs more',
  });
  expect(asked).toHaveLength(3);
  expect((await runner.say("Again")).text).toBe("OK");
});

test("a model that reports no usage is limited by an estimate, which the usage does not show", async () => {
  const model = {
    ...metered({}).model,
    generateContent: scriptedModel({ a: times(9, { call: "t" }) }).generateContent,
  };
  const options = { name: "a", model, instruction: "word ".repeat(800), tools: [tool("t", () => 1)] };
  const runner = runnerOf(modelAgent({ ...options, limits: { tokens: 2500 } }));
  await expect(runner.say("Hi")).rejects.toMatchObject({ code: "token_limit" });
  const usage = totalUsage(await runner.events());
  expect(usage).toEqual({ inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, modelCalls: 3 });
});

const limits = { tokens: 250 };
const HOLDERS = {
  "a loop": (worker) => loopAgent({ name: "top", agents: [worker], maxRounds: 9, limits }),
  "a parallel agent": (worker) => parallelAgent({ name: "top", agents: [worker], limits }),
  "an agent that it serves as a tool": (worker, agent) => agent("top", { tools: [worker], limits }),
  "an agent whose code calls it and catches the error": (worker, agent) =>
    agent("top", { tools: [javascriptTool({ name: "worker", functions: [worker] })], limits }),
  "an agent that has transferred to it": (worker, agent) => agent("top", { transfer: [worker], limits }),
  "a custom agent that catches the error": (worker) =>
    customAgent({
      name: "top",
      agents: [worker],
      limits,
      async *run(ctx) {
        await ctx.runAgent("worker").catch(() => {});
        yield {};
      },
    }),
};

test.each(Object.entries(HOLDERS))("the limit of %s bounds an agent", async (kind, holder) => {
  const code = 'for (const _ of [1, 2]) await worker({ request: "Go" }).catch(() => {})';
  const first = kind.includes("transferred")
    ? { call: "transfer_to_agent", args: { agent_name: "worker" } }
    : { call: "worker", args: kind.includes("code") ? { code } : { request: "Go" } };
  const { agent, asked } = metered({ top: times(9, first), worker: times(9, { call: "t" }) });
  const runner = runnerOf(holder(agent("worker", { tools: [tool("t", () => 1)] }), agent));
  await expect(runner.say("Hi")).rejects.toThrow('"top" has used 300 tokens');
  expect(asked).toHaveLength(3);
});

test("an agent tool's own limit is an error for its caller, and holds for each of its runs anew", async () => {
  const { agent, asked } = metered({ a: [consult("b"), consult("b"), OK], b: [{ call: "t" }, OK] });
  const runner = runnerOf(agent("a", { tools: [agent("b", { tools: [tool("t", () => 1)], limits: { tokens: 50 } })] }));
  expect((await runner.say("Hi")).text).toBe("OK");
  expect(asked).toEqual(["a", "b", "a", "b", "a"]);
  expect((await runner.results())[1].error).toContain('"b" has used 100 tokens');
});

test.each(["top", "sender"])(
  "the count of %s lasts through pauses, and each result has only its own run's usage",
  async (holder) => {
    const store = new InMemoryStore();
    const { agent, asked } = metered({
      first: [OK],
      sender: [{ call: "transfer_to_agent", args: { agent_name: "worker" } }],
      worker: times(9, { call: "t" }),
    });
    const limitsOf = (name: string) => (name === holder ? { tokens: holder === "top" ? 350 : 250 } : undefined);
    const restarted = () => {
      const worker = agent("worker", { tools: [tool("t", () => 1, { approval: "always" })] });
      const agents = [agent("first"), agent("sender", { transfer: [worker], limits: limitsOf("sender") })];
      return runnerOf(sequenceAgent({ name: "top", agents, limits: limitsOf("top") }), store);
    };
    const paused = await restarted().say("Hi");
    const again = await restarted().answer(paused.pending[0]);
    expect([paused.usage.modelCalls, again.usage.modelCalls]).toEqual([3, 1]);
    await expect(restarted().answer(again.pending[0])).rejects.toThrow(`"${holder}" has used`);
    expect(asked).toHaveLength(4);
  },
);

test("a map's limit counts all of its items, through their pauses", async () => {
  const { agent, asked } = metered({ worker: times(9, { call: "t" }) });
  const worker = agent("worker", { tools: [tool("t", () => 1, { approval: "always" })] });
  const runner = runnerOf(mapAgent({ name: "top", over: "items", as: "item", agent: worker, limits }));
  const paused = await runner.say("Hi", { state: { items: [1, 2] } });
  const again = await runner.answer(paused.pending[0]);
  await expect(runner.answer(again.pending[0])).rejects.toMatchObject({ code: "token_limit" });
  expect(asked).toHaveLength(3);
});

test("a limit is a whole number above zero on every kind of agent", () => {
  expect(() => sequenceAgent({ name: "s", agents: [], limits: { tokens: 0 } })).toThrow(
    'limits.tokens of "s" must be a whole number of at least 1',
  );
});

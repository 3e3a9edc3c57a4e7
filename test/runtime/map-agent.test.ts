import {
  callAgent,
  content,
  customAgent,
  exitLoop,
  functionCallsOf,
  InMemoryStore,
  loopAgent,
  mapAgent,
  modelAgent,
  pythonTool,
  sequenceAgent,
  textOf,
} from "adk-gen";
import { expect, test } from "vitest";
import { calls, gate, outline, runnerOf, SESSION, scripted, tick, tool } from "../support/agents.js";
import { connections } from "../support/stores.js";

const range = (length) => Array.from({ length }, (_, index) => index);
const given = (list) => ({ state: { list } });
const over = (agent, options = {}) => mapAgent({ name: "each", over: "list", as: "item", agent, ...options });
const step = (name, execute, options = {}, toolOptions = {}) =>
  callAgent({ name, tool: tool(name, execute, toolOptions), args: { item: "item" }, ...options });
const ALWAYS = { approval: "always" };

test("results keep the list's order, and eight items run at once", async () => {
  let [running, most] = [0, 0];
  const slow = step("slow", async ({ item }) => {
    most = Math.max(most, ++running);
    for (let ticks = 20 - item; ticks > 0; ticks--) await tick();
    running--;
    return item * 2;
  });
  const runner = runnerOf(over(slow, { saveAs: "doubles" }));
  const doubles = range(20).map((item) => item * 2);
  expect((await runner.say("Go", given(range(20)))).output).toEqual(doubles);
  expect([most, await runner.state()]).toEqual([8, { list: range(20), doubles }]);
  const ends = (await runner.events()).flatMap(({ actions }) => actions.itemEnd ?? []);
  expect(ends.toSorted((a, b) => a.index - b.index).map(({ result }) => result)).toEqual(doubles);
});

test("an empty list gives an empty list, and anything else but a list is an error", async () => {
  const runner = runnerOf(over(scripted("a", []), { saveAs: "results" }));
  await expect(runner.say("Go")).rejects.toThrow('the map "each" needs a list, but list has no value');
  expect(await runner.say("Go", given([]))).toMatchObject({ text: "[]", output: [] });
  expect((await runner.state()).results).toEqual([]);
});

test("each item has a conversation of its own, which no later agent gets", async () => {
  const scorer = scripted("scorer", [{ text: "1" }, { text: "2" }], {
    instruction: "Score {item.id}.",
    output: { type: "integer" },
  });
  const [first, last] = ["first", "last"].map((name) => scripted(name, [{ text: name }]));
  const runner = runnerOf(sequenceAgent({ name: "s", agents: [first, over(scorer, { saveAs: "scores" }), last] }));
  await runner.say("Go", given([{ id: "a" }, { id: "b" }]));
  expect(scorer.requests.map((request) => [request.systemInstruction, ...outline(request)])).toEqual([
    ["Score a.", 'user: Go\n\nitem: {"id":"a"}'],
    ["Score b.", 'user: Go\n\nitem: {"id":"b"}'],
  ]);
  expect(outline(last.requests[0])).toEqual(["user: Go", "user: [first] said: first"]);
  expect((await runner.state()).scores).toEqual([1, 2]);
});

test("nested items and their saves are their own, and other writes are shared", async () => {
  const cell = step("cell", (_, { state }) => {
    state.update("count", (count = 0) => count + 1);
    const { label, n } = state.all();
    return `${state.get("item").name}${label}${n}`;
  });
  const label = step("label", ({ item }) => item.name.toUpperCase(), { saveAs: "label" });
  const inner = mapAgent({ name: "inner", over: "item.ns", as: "n", agent: cell, saveAs: "cells" });
  const runner = runnerOf(over(sequenceAgent({ name: "row", agents: [label, inner] })));
  const list = [
    { name: "a", ns: [1, 2] },
    { name: "b", ns: [3] },
  ];
  const { output } = await runner.say("Go", { state: { list, label: "outside" } });
  expect(output).toEqual([["aA1", "aA2"], ["bB3"]]);
  expect(await runner.state()).toEqual({ list, label: "outside", count: 3 });
});

test("a handler's write to the item's key stays in the item", async () => {
  const change = step("change", ({ item }, { state }) => state.set("item", item + 1));
  const runner = runnerOf(over(sequenceAgent({ name: "s", agents: [change, step("read", ({ item }) => item)] })));
  expect((await runner.say("Go", given([1, 5]))).output).toEqual([2, 6]);
  expect(await runner.state()).toEqual({ list: [1, 5] });
});

test("a failure names its item, cancels those that run and starts no more, and every call has a result", async () => {
  const started = [];
  const both = gate();
  const work = step("work", async ({ item }, { signal }) => {
    if (started.push(item) === 2) both.open();
    await both.opened;
    if (item === "bad") throw new Error("no luck");
    await new Promise((_, reject) => signal.addEventListener("abort", reject));
  });
  const runner = runnerOf(over(work, { concurrency: 2, saveAs: "results" }));
  const list = ["slow", "bad", "never"];
  await expect(runner.say("Go", given(list))).rejects.toThrow(
    /the map "each" failed at list\[1\] \("bad"\): .*no luck/,
  );
  expect([started, await runner.state()]).toEqual([["slow", "bad"], { list }]);
  expect(await runner.results()).toEqual([{ error: "no luck" }, { error: expect.stringContaining("was stopped") }]);
});

test("a model is warned of the effects of a map that failed beneath its agent tool", async () => {
  const each = over(
    step("work", ({ item }) => item || Promise.reject(new Error("no luck"))),
    { concurrency: 1 },
  );
  const runner = runnerOf(
    scripted("a", [{ call: "each", args: { request: "Go" } }, { echo: true }], { tools: [each] }),
  );
  expect((await runner.say("Go", given([1, 0]))).text).toContain("its own calls may have taken effect");
});

test("exit_loop and a transfer end only their item", async () => {
  const transfer = { call: "transfer_to_agent", args: { agent_name: "b" } };
  const a = scripted("a", [calls("exit_loop"), transfer, { text: "A" }, { text: "A" }], {
    tools: [exitLoop],
    transfer: [scripted("b", [{ text: "B" }])],
  });
  const runner = runnerOf(loopAgent({ name: "l", agents: [over(a, { saveAs: "results" })], maxRounds: 2 }));
  await runner.say("Go", given([1, 2]));
  const outputs = (await runner.events()).filter(({ actions }) => actions.mapEnd).map(({ output }) => output);
  expect(outputs).toEqual([
    ["", "B"],
    ["A", "A"],
  ]);
});

test.each(["memory", "sqlite"])(
  "on %s, items wait together, go on in any process, and keep their list and saves",
  async (kind) => {
    const connect = await connections(kind);
    const ran = [];
    const fresh = async () => {
      const quote = step("quote", ({ item }) => ran.push(`quote ${item}`) && item * 10, { saveAs: "price" });
      const pay = step(
        "pay",
        ({ item }, { state }) => ran.push(`pay ${item}`) && state.get("price"),
        {},
        { approval: ({ item }) => item % 2 === 1 },
      );
      return runnerOf(over(sequenceAgent({ name: "s", agents: [quote, pay] }), { concurrency: 1 }), await connect());
    };
    const { pending } = await (await fresh()).say("Go", given([1, 2, 3, 4]));
    expect(pending.map(({ args }) => args.item)).toEqual([1, 3]);
    expect(await (await fresh()).answer(pending[1], true, given([9]))).toMatchObject({ pending: [pending[0]] });
    expect((await (await fresh()).answer(pending[0])).output).toEqual([10, 20, 30, 40]);
    expect(ran).toEqual(["quote 1", "quote 2", "pay 2", "quote 3", "quote 4", "pay 4", "pay 3", "pay 1"]);
  },
);

test("a denial fails the map, and the calls that still wait get results", async () => {
  const runner = runnerOf(over(step("pay", () => 1, {}, ALWAYS)));
  const { pending } = await runner.say("Go", given([1, 2]));
  await expect(runner.answer(pending[1], false)).rejects.toThrow(/list\[1\] \(2\).*denied/);
  expect(await runner.results()).toHaveLength(2);
});

test("an item that ends the invocation ends the map, which saves nothing and leaves no call waiting", async () => {
  const stop = customAgent({
    name: "stop",
    async *run(ctx) {
      await tick();
      ctx.endInvocation();
      yield {};
    },
  });
  const pay = step("pay", () => 1, {}, { approval: ({ item }) => item === 1 });
  const runner = runnerOf(over(sequenceAgent({ name: "s", agents: [pay, stop] }), { saveAs: "results" }));
  expect(await runner.say("Go", given([1, 2]))).toMatchObject({ status: "done", output: undefined });
  expect([await runner.state(), (await runner.results()).length]).toEqual([{ list: [1, 2] }, 2]);
});

test("no pause grows with the length of the list", async () => {
  const largestPause = async (length) => {
    const runner = runnerOf(over(step("pay", ({ item }) => item, {}, ALWAYS)));
    let result = await runner.say("Go", given(range(length)));
    while (result.status === "paused") result = await runner.answer(result.pending.at(-1));
    expect(result.output).toEqual(range(length));
    const pauses = (await runner.events()).filter(({ actions }) => actions.resume);
    return Math.max(...pauses.map((pause) => JSON.stringify(pause).length));
  };
  expect(await largestPause(400)).toBeLessThan(1.1 * (await largestPause(50)));
});

test.each(["one-shot", "repl"])("%s code pauses in several items, and goes on from its line", async (mode) => {
  const paid = [];
  const fresh = (store) => {
    const pay = tool("pay", (_, { state }) => paid.push(state.get("item")) && state.get("item"), ALWAYS);
    const python = pythonTool({ name: "python", mode, functions: [pay] });
    const run = callAgent({ name: "run", tool: python, args: { code: "code" } });
    return runnerOf(over(run), store);
  };
  const first = fresh(undefined);
  let result = await first.say("Go", { state: { list: [1, 2], code: "pay() * 10" } });
  while (result.status === "paused") result = await fresh(first.store).answer(result.pending.at(-1));
  expect([result.output.map(({ output }) => output), paid.toSorted()]).toEqual([
    [10, 20],
    [1, 2],
  ]);
});

test("a custom agent runs one agent several times at once, each on its own message", async () => {
  const model = {
    name: "m",
    async *generateContent({ contents }) {
      await tick();
      const parts =
        contents.length === 1
          ? [{ functionCall: { name: "look", args: {} } }]
          : [{ text: `${textOf(contents[0])}${contents.length}` }];
      yield { content: { role: "model", parts } };
    },
  };
  const worker = modelAgent({ name: "worker", model, instruction: "", tools: [tool("look", () => 1)] });
  const fan = customAgent({
    name: "fan",
    agents: [worker],
    async *run(ctx) {
      await expect(ctx.runAgent("worker", { message: " " })).rejects.toThrow("the message is empty");
      const answers = await Promise.all(
        ["a", content("user", "b")].map((message) => ctx.runAgent("worker", { message })),
      );
      yield { content: content("model", `${answers.map(({ text }) => text)} ${ctx.conversationHistory().length}`) };
    },
  });
  const runner = runnerOf(fan);
  expect((await runner.say("Go")).text).toBe("a3,b3 1");
  expect((await runner.events()).flatMap((event) => functionCallsOf(event.content))).toHaveLength(2);
});

test("a long map of instant items can be cancelled from outside", async () => {
  let ran = 0;
  const stop = new AbortController();
  const runner = runnerOf(over(step("count", () => ran++ || void setImmediate(() => stop.abort()))));
  await expect(runner.say("Go", { ...given(range(5000)), signal: stop.signal })).rejects.toThrow(
    /^the run was cancelled/,
  );
  expect(ran).toBeLessThan(1000);
});

test("items share their reads and writes of a slow store, and no call runs before its event is stored", async () => {
  const writes = [];
  let reads = 0;
  class SlowStore extends InMemoryStore {
    override async openSession(key, signal) {
      const session = await super.openSession(key, signal);
      const append = async (events) => {
        await tick();
        await session.append(events);
        writes.push([...events]);
      };
      const readSharedChanges = () => {
        reads++;
        return session.readSharedChanges();
      };
      return { ...session, append, readSharedChanges };
    }
  }
  const isStored = (item) =>
    writes.flat().some((event) => functionCallsOf(event.content).some(({ args }) => args.item === item));
  const check = step("check", ({ item }, { state }) => {
    if (item % 50 === 0) state.update("user:count", (count = 0) => count + 1);
    return isStored(item);
  });
  const runner = runnerOf(over(check, { concurrency: 100 }), new SlowStore());
  const yielded = [];
  for await (const event of runner.run({ ...SESSION, message: "Go", ...given(range(200)) })) yielded.push(event);
  expect(yielded.at(-1).output).toEqual(Array(200).fill(true));
  expect((await runner.events()).slice(1).map(({ id }) => id)).toEqual(yielded.map(({ id }) => id));
  expect(await runner.state()).toMatchObject({ "user:count": 4 });
  expect(writes.length).toBeLessThan(60);
  expect(reads).toBeLessThan(60);
  expect(Math.max(...writes.map(({ length }) => length))).toBe(32);
});

import { InMemoryStore, parallelAgent } from "adk-gen";
import { expect, test } from "vitest";
import { calls, gate, outline, runnerOf, scripted, tick, tool } from "../support/agents.js";

const DONE = { text: "Done." };

/** Runs two calls that each read, wait until both have, and write. */
async function race(initial, change) {
  const write = tool("write", async ({ n }, { state }) => {
    const read = state.get("key");
    await tick();
    state.set("key", change(read, n));
    return n;
  });
  const runner = runnerOf(
    scripted("a", [{ calls: [1, 2].map((n) => ({ call: "write", args: { n } })) }, DONE], { tools: [write] }),
  );
  await runner.say("Go", { state: { key: initial } });
  expect(await runner.results()).toEqual([{ result: 1 }, { result: 2 }]);
  const { actions } = (await runner.events())[2];
  return { value: (await runner.state()).key, conflicts: actions.stateConflicts };
}

test("concurrent appends and changes to different keys are merged", async () => {
  expect(await race([0], (items, n) => [...items, n])).toEqual({ value: [0, 1, 2] });
  expect(await race(undefined, (items = []) => [...items, "same"])).toEqual({ value: ["same", "same"] });
  expect(await race({ kept: true }, (map, n) => ({ ...map, [`k${n}`]: n }))).toEqual({
    value: { kept: true, k1: 1, k2: 2 },
  });
});

test("a lost update is reported, and both calls keep their results", async () => {
  expect(await race(0, (count) => count + 1)).toEqual({ value: 1, conflicts: ["key"] });
});

test("two agent tools in one turn both save their keys", async () => {
  const tools = ["a", "b"].map((name) => scripted(name, [{ text: name }], { saveAs: name }));
  const runner = runnerOf(
    scripted("root", [{ calls: tools.map(({ name }) => ({ call: name, args: { request: "Go" } })) }, DONE], { tools }),
  );
  await runner.say("Go");
  expect(await runner.state()).toEqual({ a: "a", b: "b" });
});

test("parallel branches merge by key", async () => {
  const branch = (key) =>
    scripted(key, [calls("set"), DONE], {
      tools: [tool("set", (_, { state }) => tick().then(() => state.set(key, 1)))],
    });
  const runner = runnerOf(parallelAgent({ name: "both", agents: [branch("x"), branch("y")] }));
  await runner.say("Go");
  expect(await runner.state()).toEqual({ x: 1, y: 1 });
});

test("each scope lasts as long as it should, and temp: is never stored", async () => {
  const runner = runnerOf(
    scripted(
      "a",
      Array(2)
        .fill([calls("all"), { echo: true }])
        .flat(),
      { tools: [tool("all", (_, { state }) => state.all())] },
    ),
  );
  const seen = async (more) => JSON.parse((await runner.say("Go", more)).text);
  const state = { own: 1, "user:k": 2, "app:k": 3, "temp:k": "fleeting" };
  expect(await seen({ state })).toEqual(state);
  expect((await runner.events())[0].actions.stateDelta).toEqual({ own: 1, "user:k": 2, "app:k": 3 });
  expect(await seen({})).toEqual({ own: 1, "user:k": 2, "app:k": 3 });
  expect(await seen({ sessionId: "next" })).toEqual({ "user:k": 2, "app:k": 3 });
  expect(await seen({ userId: "other" })).toEqual({ "app:k": 3 });
});

test("state is checked against its schema, and what is required before any model call", async () => {
  const stateSchema = {
    id: { schema: { type: "string" }, required: true },
    count: { schema: { type: "integer", default: 5 } },
  };
  const tools = [
    tool("bad", (_, { state }) => state.set("count", 0.5)),
    tool("new", (_, { state }) => state.set("other", 1)),
  ];
  const agent = scripted("a", [calls("bad", "new"), DONE], { tools, stateSchema });
  const runner = runnerOf(agent);
  await expect(runner.say("Go")).rejects.toThrow("required state is missing: id");
  await expect(runner.say("Go", { state: { id: 7 } })).rejects.toThrow('"id": expected string, got 7');
  expect([agent.requests, await runner.sessions.list("u")]).toEqual([[], []]);
  await runner.say("Go", { state: { id: "7" } });
  expect((await runner.results()).map(({ error }) => error)).toEqual([
    expect.stringContaining("expected integer"),
    expect.stringContaining('no key "other"'),
  ]);
  expect(await runner.state()).toEqual({ id: "7", count: 5 });
});

test("__proto__ is a key like any other, and a value that was read is a copy", async () => {
  const poke = tool("poke", (_, { state }) => {
    state.get("__proto__").polluted = 2;
  });
  const runner = runnerOf(scripted("a", [calls("poke"), DONE], { tools: [poke] }));
  await runner.say("Go", { state: JSON.parse('{"__proto__":{"polluted":1}}') });
  expect(JSON.stringify(await runner.state())).toBe('{"__proto__":{"polluted":1}}');
  expect({}.polluted).toBeUndefined();
});

test("two runs on one session queue, across runners too, while another session goes ahead", async () => {
  const held = gate();
  const store = new InMemoryStore();
  const second = scripted("a", [{ text: "Second." }]);
  const first = runnerOf(
    scripted("a", [calls("wait"), { text: "First." }], { tools: [tool("wait", () => held.opened)] }),
    store,
  ).say("One");
  const runner = runnerOf(second, store);
  const queued = runner.say("Two");
  const abandoned = new AbortController();
  const left = runner.say("Never", { signal: abandoned.signal });
  await runner.say("Elsewhere", { sessionId: "other" });
  abandoned.abort();
  await expect(left).rejects.toThrow("cancelled");
  held.open();
  await Promise.all([first, queued]);
  expect(outline(second.requests[1])).toEqual([
    "user: One",
    "model: <wait>",
    "tool: <wait>",
    "model: First.",
    "user: Two",
  ]);
});

import {
  callAgent,
  functionCallsOf,
  isFinalResponse,
  loopAgent,
  mapAgent,
  sequenceAgent,
  switchAgent,
  textOf,
} from "adk-gen";
import { expect, test } from "vitest";
import { outline, runnerOf, scripted, tool } from "../support/agents.js";

const ORDER = { state: { order: { id: 7, customer: { name: "Ada" } } } };
const echo = tool("echo", (args) => args);
const fails = tool("fails", () => Promise.reject(new Error("no luck")));

test("a call takes its arguments from paths, saves its plain value, and is heard by later agents", async () => {
  const count = tool("count", (args) => Object.keys(args));
  const args = { id: "order.id", name: "order.customer.name", note: "order.note.text" };
  const reader = scripted("reader", [{ text: "Read." }]);
  const load = callAgent({ name: "load", tool: count, args, saveAs: "keys" });
  const runner = runnerOf(sequenceAgent({ name: "s", agents: [load, reader] }));
  expect(await runner.say("Go", ORDER)).toMatchObject({ text: "Read.", output: undefined });
  expect((await runner.state()).keys).toEqual(["id", "name"]);
  expect(outline(reader.requests[0])).toEqual([
    "user: Go",
    'user: [load] called count with {"id":7,"name":"Ada"}',
    'user: [load] got from count: {"result":["id","name"]}',
  ]);
});

test("a turn that ends on a call gives its value, in words too unless there are others", async () => {
  const load = callAgent({ name: "load", tool: echo, args: { id: "order.id" } });
  const alone = runnerOf(load);
  expect(await alone.say("Go", ORDER)).toMatchObject({ text: '{"id":7}', output: { id: 7 } });
  expect((await alone.events()).filter(isFinalResponse).map(({ content }) => textOf(content))).toEqual(['{"id":7}']);
  const after = runnerOf(sequenceAgent({ name: "s", agents: [scripted("a", [{ text: "Saving." }]), load] }));
  expect(await after.say("Go", ORDER)).toMatchObject({ text: "Saving.", output: { id: 7 } });
});

test("an agent tool that ends on a call gives its value, whatever an after_agent hook says", async () => {
  const hooks = { afterAgent: [() => ({ role: "model", parts: [{ text: "Bye." }] })] };
  const load = callAgent({ name: "load", tool: tool("nothing", () => null), hooks });
  const runner = runnerOf(
    scripted("a", [{ call: "load", args: { request: "Go" } }, { echo: true }], { tools: [load] }),
  );
  expect((await runner.say("Go")).text).toBe('{"result":null}');
});

test.each([
  ["throws", fails, {}, "no luck"],
  ["lacks a scope", tool("t", () => 1, { scopes: ["admin"] }), { scopes: [] }, "needs the scope admin"],
  [
    "lacks an argument",
    tool("t", () => 1, { parameters: { type: "object", required: ["id"] } }),
    {},
    "invalid arguments",
  ],
])("a call that %s fails the run, and saves nothing", async (_, failing, request, reason) => {
  const runner = runnerOf(callAgent({ name: "load", tool: failing, saveAs: "got" }));
  await expect(runner.say("Go", request)).rejects.toThrow(new RegExp(`by "load" failed: .*${reason}`));
  expect([await runner.state(), await runner.results()]).toEqual([{}, [{ error: expect.stringContaining(reason) }]]);
});

test("a denial fails the run, unless an on_tool_error hook gives a result", async () => {
  const ran = [];
  const pay = tool("pay", () => ran.push(1), { approval: "always" });
  const deny = async (hooks) => {
    const runner = runnerOf(callAgent({ name: "c", tool: pay, hooks }));
    return runner.answer((await runner.say("Go")).pending[0], false);
  };
  await expect(deny({})).rejects.toThrow("the user denied this call");
  expect((await deny({ onToolError: [() => "skipped"] })).output).toBe("skipped");
  expect(ran).toEqual([]);
});

test("a call's hooks run, and its handler's writes are stored", async () => {
  const write = tool("write", async (_, { state, artifacts }) => {
    state.set("seen", true);
    return artifacts.save("a.txt", { text: "a" });
  });
  const runner = runnerOf(callAgent({ name: "c", tool: write, hooks: { afterTool: [(_, version) => [version]] } }));
  expect((await runner.say("Go")).output).toEqual([0]);
  expect((await runner.events())[2].actions).toMatchObject({
    stateDelta: { seen: true },
    artifactDelta: { "a.txt": 0 },
  });
});

test("fields that the key's type lacks are dropped only if the tool declares no result", async () => {
  const row = { type: "object", properties: { id: { type: "integer" } }, additionalProperties: false };
  const schema = { type: "array", items: { anyOf: [{ $ref: "#/$defs/Row" }, { type: "null" }] }, $defs: { Row: row } };
  const runnerWith = (options) => {
    const list = tool("list", () => [{ id: 1, etag: "x" }, null], options);
    return runnerOf(callAgent({ name: "c", tool: list, saveAs: "rows", stateSchema: { rows: { schema } } }));
  };
  const [loose, strict] = [runnerWith({}), runnerWith({ response: { type: "array" } })];
  await loose.say("Go");
  expect(await loose.state()).toEqual({ rows: [{ id: 1 }, null] });
  await expect(strict.say("Go")).rejects.toThrow('invalid value for the state key "rows"');
  expect(await strict.results()).toEqual([{ result: [{ id: 1, etag: "x" }, null] }]);
});

const says = (name) => callAgent({ name, tool: tool(name, () => name) });

test.each([
  ["gold", "a"],
  [3, "b"],
  [null, "c"],
  ["constructor", "other"],
  [undefined, "other"],
])("a switch by %j runs %s", async (tier, chosen) => {
  const cases = { gold: says("a"), 3: says("b"), null: says("c"), undefined: says("d") };
  const runner = runnerOf(switchAgent({ name: "s", by: "tier", cases, default: says("other") }));
  expect((await runner.say("Go", { state: { tier } })).output).toBe(chosen);
});

test("a switch with no case and no default says what it found", async () => {
  const runner = runnerOf(switchAgent({ name: "s", by: "tier", cases: { gold: says("a") } }));
  await expect(runner.say("Go")).rejects.toThrow('tier has no value, and the switch "s" has no case');
  await expect(runner.say("Go", { state: { tier: "tin" } })).rejects.toThrow('tier is "tin"');
});

test("a switch that resumes stays in its case", async () => {
  const pay = callAgent({ name: "pay", tool: tool("pay", () => "paid", { approval: "always" }) });
  const runner = runnerOf(switchAgent({ name: "s", by: "tier", cases: { gold: pay }, default: says("other") }));
  const { pending } = await runner.say("Go", { state: { tier: "gold" } });
  expect((await runner.answer(pending[0], true, { state: { tier: "tin" } })).output).toBe("paid");
});

test("until is read after each whole round, and only true ends the loop", async () => {
  const verdicts = [false, "true", 1, true, false];
  const judge = callAgent({ name: "judge", tool: tool("judge", () => ({ ok: verdicts.shift() })), saveAs: "verdict" });
  const runner = runnerOf(loopAgent({ name: "l", agents: [judge, says("last")], maxRounds: 9, until: "verdict.ok" }));
  await runner.say("Go", { state: { verdict: { ok: true } } });
  const names = (await runner.events()).flatMap(({ content }) => functionCallsOf(content).map(({ name }) => name));
  expect(names).toEqual(Array(4).fill(["judge", "last"]).flat());
});

test.each([
  [() => callAgent({ name: "c", tool: echo, args: { id: "rows[0]" } }), 'the argument "id" of "c" must be a path'],
  [() => callAgent({ name: "c", tool: echo, saveAs: "a.b" }), "must be a state key"],
  [() => callAgent({ name: "c", tool: tool("t", () => 1, { longRunning: true }) }), "only a model can wait"],
  [() => mapAgent({ name: "m", over: "a..b", as: "x", agent: says("a") }), 'the "over" of "m" must be a path'],
  [() => mapAgent({ name: "m", over: "a", as: "x.y", agent: says("a") }), 'the "as" of "m" must be a state key'],
  [() => mapAgent({ name: "m", over: "a", as: "x", agent: says("a"), concurrency: 0 }), "concurrency of at least 1"],
  [() => switchAgent({ name: "s", by: "", cases: {} }), 'the "by" of "s" must be a path'],
  [() => loopAgent({ name: "l", agents: [], maxRounds: 1, until: "a == 1" }), 'the "until" of "l" must be a path'],
])("a bad option is refused when the agent is made (%#)", (make, message) => {
  expect(make).toThrow(message);
});

import {
  callAgent,
  customAgent,
  InMemoryStore,
  javascriptTool,
  mapAgent,
  oneShotExecutor,
  pythonTool,
  replExecutor,
  sequenceAgent,
  switchAgent,
  toolset,
} from "adk-gen";
import { expect, test } from "vitest";
import { secretsIn } from "../../runtime/values/local-secrets.js";
import { calls, runnerOf, scripted, tool } from "../support/agents.js";

const TOKEN = "tok-4f9a1c77e2";
const HOOKS = ["beforeAgent", "afterAgent", "beforeModel", "afterModel", "beforeTool", "afterTool", "onToolError"];

test("every kind of handler gets the very object", async () => {
  const seen = new Map<string, unknown>();
  const noting =
    (name: string, result = undefined) =>
    (...args) => {
      seen.set(name, args.at(-1).locals);
      return result;
    };
  const step = (name: string) => callAgent({ name, tool: tool(name, noting(name)) });
  const tools = [
    tool("function", noting("function"), { approval: noting("predicate", false) }),
    tool("slow", noting("long-running"), { longRunning: true }),
    tool("timed", noting("timed"), { timeoutMs: 1000 }),
    tool("fails", () => Promise.reject(new Error("no"))),
    toolset({ name: "set", tools: [], select: noting("selector", []) }),
    step("agent_tool"),
  ];
  const hooks = Object.fromEntries(HOOKS.map((name) => [name, [noting(name)]]));
  const replies = [
    { call: "agent_tool", args: { request: "Go." } },
    calls("function", "timed", "fails", "slow"),
    { text: "Done." },
  ];
  const agents = [
    step("call"),
    mapAgent({ name: "each", over: "list", as: "item", agent: step("map") }),
    switchAgent({ name: "pick", by: "kind", cases: { a: step("switch") } }),
    customAgent({ name: "own", run: noting("custom", []) }),
    scripted("a", replies, { tools, hooks }),
  ];
  const locals = { db: new Map() };
  await runnerOf(sequenceAgent({ name: "all", agents })).say("Go.", { locals, state: { list: [1], kind: "a" } });
  const others = "function predicate long-running timed selector agent_tool call map switch custom".split(" ");
  expect([...seen.keys()].sort()).toEqual([...HOOKS, ...others].sort());
  for (const [name, got] of seen) expect(got, name).toBe(locals);
});

test("a run that is given none has none, whatever the run before it had", async () => {
  const replies = [calls("t"), { text: "1" }, calls("t"), { text: "2" }];
  const runner = runnerOf(scripted("a", replies, { tools: [tool("t", (_, { locals }) => Object.keys(locals))] }));
  await runner.say("Go.", { locals: { a: 1 } });
  await runner.say("Go.");
  expect(await runner.results()).toEqual([{ result: ["a"] }, { result: [] }]);
});

test.each([
  ["Python", pythonTool, "[who(), guarded(), who()]"],
  ["JavaScript", javascriptTool, "[await who(), await guarded(), await who()]"],
])("%s that paused in mid-line goes on with the resuming request's", async (_, sandbox, code) => {
  const store = new InMemoryStore();
  const who = (_, { locals }) => locals.who;
  const runnerWith = (reply) => {
    const functions = [tool("who", who), tool("guarded", who, { approval: "always" })];
    return runnerOf(scripted("a", [reply], { tools: [sandbox({ name: "code", functions })] }), store);
  };
  const { pending } = await runnerWith({ call: "code", args: { code } }).say("Go.", { locals: { who: "first" } });
  const later = runnerWith({ text: "Done." });
  await later.answer(pending[0], true, { locals: { who: "second" } });
  expect(await later.results()).toMatchObject([{ output: ["first", "second", "second"] }]);
});

test.each([oneShotExecutor, replExecutor])(
  "an executor gives each request's to its functions, and hides them in errors",
  async (make) => {
    const fails = tool("fails", (_, { locals }) => Promise.reject(new Error(`refused ${locals.token}`)));
    await using executor = make({ engine: "quickjs", functions: [tool("who", (_, { locals }) => locals.who), fails] });
    expect((await executor.execute({ code: "await who()", locals: { who: "ada" } })).output).toBe("ada");
    expect((await executor.execute({ code: "await who()" })).output).toBeNull();
    expect((await executor.execute({ code: "await fails()", locals: { token: TOKEN } })).stderr).toContain(
      "refused [secret]",
    );
  },
);

test("the texts that count as secrets are neither short nor plain words, and no getter or client is read", () => {
  const locals = {
    token: `Bearer ${TOKEN}`,
    password: "swordfish",
    user: { mail: "ada@example.com", role: "administrator", zone: "Europe/Berlin", id: "u-1" },
    authType: "basic",
    client: Object.assign(new Map(), { key: "inside-a-client-1" }),
    get lazy() {
      throw new Error("it was read");
    },
  };
  Object.assign(locals.user, { locals });
  expect(secretsIn(locals)).toEqual(expect.arrayContaining([`Bearer ${TOKEN}`, TOKEN, "swordfish", "ada@example.com"]));
  expect(new Set(secretsIn(locals)).size).toBe(4);
});

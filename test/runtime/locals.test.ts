import { inspect } from "node:util";
import {
  AdkError,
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
import { withoutSecrets } from "../../runtime/values/secrets/error-secrets.js";
import { secretsIn } from "../../runtime/values/secrets/local-secrets.js";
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

test("the texts that count as secrets are neither short nor plain words, and no proxy or other getter is read", () => {
  const locals = {
    token: `Bearer ${TOKEN}`,
    password: "swordfish",
    user: { mail: "ada@example.com", role: "administrator", zone: "Europe/Berlin", id: "u-1" },
    authType: "basic",
    client: new Proxy({}, { ownKeys: () => expect.unreachable() }),
    get lazy() {
      return "it-was-read-0123456789";
    },
    get apiKey() {
      throw new Error("signed out");
    },
    get session() {
      return Promise.reject(new Error("signed out"));
    },
  };
  Object.assign(locals.user, { locals });
  expect(secretsIn(locals)).toEqual(expect.arrayContaining([`Bearer ${TOKEN}`, TOKEN, "swordfish", "ada@example.com"]));
  expect(new Set(secretsIn(locals)).size).toBe(4);
});

class Client {
  constructor(fields: object) {
    Object.assign(this, fields);
  }
}

class Vault {
  readonly #token = TOKEN;
  get token() {
    return this.#token;
  }
}

test.each([
  ["a getter", Object.defineProperty({}, "token", { get: () => TOKEN })],
  ["a getter of headers", Object.defineProperty({}, "headers", { get: () => ({ "x-own": TOKEN }) })],
  ["a getter of a class", { vault: new Vault() }],
  ["a list", { all: [{ of: [TOKEN] }] }],
  ["a set", { all: new Set([TOKEN]) }],
  ["a map", { all: new Map([["t", TOKEN]]) }],
  ["headers", { sent: new Headers({ authorization: `Bearer ${TOKEN}` }) }],
  ["a client", { db: new Client({ options: Object.defineProperty({}, "password", { value: TOKEN }) }) }],
  ["locals that are an instance", new Client({ any: TOKEN })],
  ["an address", { dsn: `postgres://u:${TOKEN}@one:1,two:2/x` }],
  ["an address that escapes it", { db: new Client({ dsn: `redis://:${TOKEN.replace("-", "%2D")}@db` }) }],
  ["a URL", { at: new URL(`https://example.com/?api_key=${TOKEN}`) }],
])("a secret in %s is hidden in an error", async (_, locals) => {
  const fails = tool("fails", () => Promise.reject(new Error(`bad ${TOKEN}`)));
  const runner = runnerOf(scripted("a", [calls("fails"), { echo: true }], { tools: [fails] }));
  expect((await runner.say("Go.", { locals })).text).toBe('{"error":"bad [secret]"}');
});

test.each(["beforeAgent", "afterAgent", "beforeModel", "afterModel"])(
  "an error of %s that fails the run is thrown without the secret",
  async (hook) => {
    const fail = (...args) => Promise.reject(new Error(`bad ${args.at(-1).locals.token}`));
    for (const runId of [undefined, "durable"]) {
      const runner = runnerOf(scripted("a", [{ text: "Done." }], { hooks: { [hook]: [fail] } }));
      const error = await runner.say("Go.", { locals: { token: TOKEN }, runId }).catch((thrown) => thrown);
      expect(error.message).toContain("bad [secret]");
      expect(inspect(error)).not.toContain(TOKEN);
    }
  },
);

test.each([
  ["a text", `bad ${TOKEN}`],
  ["a plain object", { reason: { sent: TOKEN } }],
  ["a cause", new Error("bad", { cause: new Error(TOKEN) })],
  ["a list of errors", new AggregateError([new Error(TOKEN)])],
  ["a frozen error", Object.freeze(new Error(TOKEN))],
  ["a DOMException", new DOMException(TOKEN)],
  [
    "an error whose getter throws",
    Object.defineProperty(new Error(TOKEN), "cause", { get: () => expect.unreachable() }),
  ],
])("%s prints without the secret", (_, thrown) => {
  const printed = inspect(withoutSecrets(thrown, [TOKEN]));
  expect([printed.includes("[secret]"), printed.includes(TOKEN)]).toEqual([true, false]);
});

test("an error that quotes no secret is left as it is, whatever the locals hold", async () => {
  const thrown = new AdkError("model", "Jane Austen has no customer_id", { code: "model_unavailable" });
  const printed = inspect(thrown);
  const locals = {
    folder: process.cwd(),
    last: { code: "model_unavailable", author: "Jane Austen" },
    orm: new Client({ orders: { foreignKey: "customer_id" } }),
    unlisted: Object.create(URL.prototype),
  };
  const runner = runnerOf(scripted("a", [], { hooks: { beforeAgent: [() => Promise.reject(thrown)] } }));
  await expect(runner.say("Go.", { locals })).rejects.toBe(thrown);
  expect(inspect(thrown)).toBe(printed);
});

test("a run that does not fail never searches its locals", async () => {
  let reads = 0;
  const locals = Object.defineProperty({}, "token", { get: () => `${TOKEN}${reads++}` });
  const runner = runnerOf(scripted("a", [calls("t"), { text: "Done." }], { tools: [tool("t", () => 1)] }));
  expect([(await runner.say("Go.", { locals })).text, reads]).toEqual(["Done.", 0]);
});

test("an error keeps its class, and a field that holds a secret can be read but is not printed", () => {
  const request = { headers: { authorization: TOKEN } };
  const error = Object.assign(new RangeError("bad"), { request, status: 401 });
  expect(withoutSecrets(error, [TOKEN])).toBe(error);
  expect([error.request, Object.keys(error)]).toEqual([{ headers: { authorization: TOKEN } }, ["status"]]);
});

test("a client's other texts are no secrets, and a large local neither is read whole nor crowds out the rest", () => {
  const db = new Client({
    host: "db-1.example.com",
    last: { query: "select 1 from orders" },
    bytes: Buffer.alloc(1e7),
  });
  expect(secretsIn({ db })).toEqual([]);
  const rows = Array.from({ length: 300 }, (_, row) => Array.from({ length: 300 }, (_, at) => `value-${row}-${at}`));
  const secrets = secretsIn({ rows, user: { token: TOKEN } });
  expect([secrets[0], secrets.length < 2000]).toEqual([TOKEN, true]);
});

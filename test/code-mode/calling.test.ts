import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { mcpToolset, pythonTool, toolset } from "adk-gen";
import { describe, expect, test, vi } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { FairQueue, queueUser } from "../../runtime/sandbox/scheduling/fair-queue.js";
import { artifactText } from "../../runtime/values/media.js";
import { gate, never, runnerOf, scripted, tool } from "../support/agents.js";
import { coder, desk } from "./desk.js";

const EVERYTHING = packageFile("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const ODD = packageFile("test/mcp/odd-server.mjs");
const PARTIAL = "from functools import partial\n";

const server = (name, args, options = {}) => mcpToolset({ name, command: process.execPath, args, ...options });

function watching(functions, code, options = {}) {
  const tools = [pythonTool({ name: "code", functions })];
  const agent = scripted("a", [{ call: "code", args: { code } }, { text: "done" }], { tools, ...options });
  return Object.assign(runnerOf(agent), { requests: agent.requests });
}

test("an MCP server is a namespace, whose stubs the model is shown", async () => {
  const runner = watching([server("demo", [EVERYTHING, "stdio"])], "demo.get_sum(1, b=2), demo.echo(message='hi')");
  await runner.say("Go");
  expect(runner.requests[0].tools[0].description).toContain("def get_sum(a: float, b: float)");
  expect((await runner.results())[0].output).toEqual([expect.stringContaining("3"), "Echo: hi"]);
});

test("tools whose names clash or are no identifiers can all be called, under the names of a model's calls", async () => {
  const shop = desk({ functions: [server("one", [ODD, "a-b", "a_b", "import"]), server("two", [ODD, "a_b"])] });
  await shop.code("[f()['name'] for f in (one.a_b, one.a_b_, one.import_, two.a_b)]");
  expect((await shop.last()).output).toEqual(["a_b", "a-b", "import", "a_b"]);
  const ended = (await shop.records()).filter(({ status }) => status === "ended");
  expect(ended.map(({ name }) => name)).toEqual(["one_a_b", "a-b", "import", "two_a_b"]);
});

test("an MCP tool that needs approval pauses the code", async () => {
  const shop = desk({ functions: [server("tracker", [ODD, "close"], { approval: "always" })] });
  const shown = await shop.answerAll(shop.code("tracker.close(x=1)['args']"));
  expect([shown, (await shop.last()).output]).toMatchObject([[{ name: "close", args: { x: 1 } }], { x: 1 }]);
});

test("in JavaScript too, an MCP server is a namespace", async () => {
  const shop = desk({
    language: "javascript",
    functions: [server("tracker", [ODD, "close-all"], { approval: "always" })],
  });
  await shop.answerAll(shop.code('[(await tracker.close_all({ x: 1 })).args, await search_functions("close")]'));
  expect((await shop.last()).output).toEqual([{ x: 1 }, expect.stringContaining("function close_all(")]);
});

test("code can call only what its toolset selects now", async () => {
  const tools = [tool("login", (_, { state }) => state.set("in", true)), tool("secret", () => 42)];
  const select = ({ state }) => (state.get("in") ? ["secret"] : ["login"]);
  const shop = desk({ mode: "repl", functions: [toolset({ name: "account", tools, select })] });
  for (const code of ["secret()", "login()", "secret()", "login()"]) await shop.code(code);
  expect(await shop.results()).toMatchObject([
    { stderr: expect.stringContaining("NameError") },
    { status: "success" },
    { output: 42 },
    { stderr: expect.stringContaining("no such host function") },
  ]);
});

test("an agent gives code its output, and has a conversation of its own", async () => {
  const output = { type: "object", properties: { score: { type: "integer" } }, required: ["score"] };
  const judge = scripted("judge", [{ text: '{"score": 3}' }], { output });
  const runner = watching([judge], "judge('Rate this')['score']");
  await runner.say("Go");
  expect((await runner.results())[0].output).toBe(3);
  expect(judge.requests[0].contents).toEqual([{ role: "user", parts: [{ text: "Rate this" }] }]);
  expect(JSON.stringify(runner.requests[1].contents)).not.toContain('"score": 3');
});

test("an agent is stopped with the code that called it, and writes nothing after the code's result", async () => {
  const slow = scripted("slow", [{ call: "hang" }], {
    tools: [tool("hang", (_, { signal }) => new Promise((end) => signal.addEventListener("abort", () => end(null))))],
  });
  const shop = desk({ functions: [slow], limits: { deadlineMs: 300 } });
  await shop.code("slow('go')");
  expect(await shop.last()).toMatchObject({
    status: "timeout",
    stderr: expect.stringContaining("slow() was under way"),
  });
  expect((await shop.events()).slice(-2).map(({ author }) => author)).toEqual(["a", "a"]);
});

test("an agent cannot use the REPL whose code has called it", async () => {
  const tools = [];
  const clerk = coder("clerk", [toolset({ name: "late", tools })]);
  const shop = desk({
    mode: "repl",
    functions: [clerk],
    around: (sandbox) => tools.push(sandbox) && coder("a", [sandbox]),
  });
  await shop.code("clerk('[\"1\"]')");
  expect(await shop.results()).toMatchObject([{ stderr: expect.stringContaining("REPL is busy") }, { output: "done" }]);
});

test("code that other code waits for gets a place when every place is taken", () => {
  const queue = new FairQueue(1);
  const [one, two, three] = ["1", "2", "3"].map((userId) => ({ appName: "app", userId }));
  const started = [];
  for (const user of [queueUser(one), queueUser(two), queueUser(three), queueUser(two, 1), queueUser(two, 1)]) {
    queue.add({ user });
    queue.admit((waiter) => started.push(waiter.user));
  }
  expect(started).toEqual([queueUser(one), queueUser(two), queueUser(two, 1)]);
});

test("gathered calls overlap, 64 at a time, and their results keep their order", async () => {
  const { open, opened } = gate();
  let [running, most] = [0, 0];
  const meet = tool("meet", async ({ n }) => {
    most = Math.max(most, ++running);
    if (running === 64) open();
    await opened;
    running--;
    return n;
  });
  const shop = desk({ functions: [meet] });
  await shop.code(
    `${PARTIAL}gather(partial(meet, n=n) for n in range(300)) == [*range(300)], gather(), gather(partial(meet, n=1), lambda: 2, meet(n=3))`,
  );
  expect([(await shop.last()).output, most]).toEqual([[true, [], [1, 2, 3]], 64]);
});

test("gather raises the first failure only once every call has ended", async () => {
  const shop = desk();
  await shop.code(`${PARTIAL}gather(partial(refund, 'x'), partial(refund, 1), partial(refund))`);
  expect([(await shop.last()).stderr, shop.paid]).toEqual([expect.stringMatching(/TypeError: .*amount.*number/), [1]]);
});

test("a function of the user's may be named gather", async () => {
  const shop = desk({ functions: [tool("gather", () => "mine")] });
  await shop.code("gather()");
  expect((await shop.last()).output).toBe("mine");
});

test("overlapping calls write state as a model's calls do, and their writes survive a pause", async () => {
  const mark = tool("mark", async ({ key }, { state, artifacts }) => {
    const marks = state.get("marks") ?? {};
    await artifacts.save(`${key}.txt`, key);
    state.set("marks", { ...marks, [key]: true });
  });
  const shop = desk({ functions: [mark] });
  const turn = await shop.say(
    JSON.stringify([`${PARTIAL}gather(partial(mark, key=k) for k in 'ab')\nrefund(100)\nmark(key='c')`]),
    { state: { marks: {} } },
  );
  expect(await shop.state()).toEqual({ marks: { a: true, b: true } });
  await shop.answerAll(turn);
  expect(await shop.state()).toEqual({ marks: { a: true, b: true, c: true } });
  expect((await shop.events()).flatMap(({ actions }) => Object.keys(actions.artifactDelta))).toEqual([
    "a.txt",
    "b.txt",
    "c.txt",
  ]);
});

test("code and its functions see each other's artifacts at once, also across a pause", async () => {
  const download = tool("download", (_, { artifacts }) => artifacts.save("a.txt", "old"));
  const upload = tool(
    "upload",
    async ({ name }, { artifacts }) => artifactText((await artifacts.load(name)) ?? { text: "none" }),
    { approval: "always" },
  );
  const shop = desk({ functions: [download, upload], artifacts: "read-write" });
  const code = `download()
text = open('/artifacts/a.txt').read()
open('/artifacts/a.txt', 'w').write(text + ' and new'); open('/artifacts/b.txt', 'w').write('b')
[upload(name=name) for name in ('a.txt', 'b.txt', '../b.txt')]`;
  await shop.answerAll(shop.code(code));
  expect(await shop.last()).toMatchObject({
    output: ["old and new", "b", "none"],
    files: [
      { name: "a.txt", version: 1 },
      { name: "b.txt", version: 0 },
    ],
  });
});

test("a call from code needs its scopes", async () => {
  const shop = desk({ functions: [tool("wipe", () => 1, { scopes: ["admin"] })] });
  await shop.say(JSON.stringify(["wipe()"]), { scopes: ["code:execute"] });
  expect((await shop.last()).stderr).toContain("needs the scope admin");
});

test("every call is in the log, in a few events, and none in the model's history", async () => {
  const runner = watching([tool("big", () => "x".repeat(50_000))], "sum(len(big(n=n)) for n in range(2000))");
  await runner.say("Go");
  const events = await runner.events();
  const ended = events.flatMap(({ actions }) => actions.innerCalls ?? []).filter(({ status }) => status === "ended");
  expect(ended.map(({ args }) => args.n)).toEqual([...Array(2000).keys()]);
  expect(events.length).toBeLessThan(100);
  expect(JSON.stringify(events).length).toBeLessThan(6 * 2 ** 20);
  expect(JSON.stringify(runner.requests[1].contents).length).toBeLessThan(1000);
});

test("a slow call is in the log while it runs, and a cancelled run says what the code had done", async () => {
  const shop = desk({ functions: [tool("hang", never)] });
  const stop = new AbortController();
  const turn = shop.say(JSON.stringify(["refund(1), hang()"]), { signal: stop.signal });
  await vi.waitFor(
    async () => expect((await shop.records()).at(-1)).toMatchObject({ name: "hang", status: "running" }),
    10_000,
  );
  stop.abort();
  await expect(turn).rejects.toThrow("cancelled");
  expect((await shop.last()).error).toMatch(/refund, done.*\n- hang, under way/);
});

describe.each(["python", "javascript"])("when a run is cancelled during a call from %s,", (language) => {
  async function cancelledIn(pay) {
    const stop = new AbortController();
    const handler = (_, ctx) => {
      const paying = once(ctx.signal, "abort").then(() => pay(ctx));
      stop.abort();
      return paying;
    };
    const shop = desk({ language, functions: [tool("pay", handler)] });
    const code = language === "python" ? "pay()" : "await pay()";
    await expect(shop.say(JSON.stringify([code]), { signal: stop.signal })).rejects.toThrow("cancelled");
    return shop;
  }

  test("a result that comes soon is kept, with what the call wrote", async () => {
    const shop = await cancelledIn(async ({ artifacts }) => {
      await setTimeout(200);
      await artifacts.save("receipt.txt", { text: "R-1" });
      return "R-1";
    });
    expect((await shop.last()).error).toContain('- pay, done (1): {} gave {"result":"R-1"}');
    expect((await shop.events()).flatMap(({ actions }) => Object.keys(actions.artifactDelta))).toEqual(["receipt.txt"]);
  });

  test("a handler that throws at its signal may have taken effect, and is not said to have failed", async () => {
    const shop = await cancelledIn(({ signal }) => signal.throwIfAborted());
    expect((await shop.last()).error).toContain("- pay, under way, so it may have taken effect");
  });
});

test("with 1,000 functions, code finds one by a few words and calls it", async () => {
  const functions = Array.from({ length: 999 }, (_, n) =>
    tool(`list_kind_${n}`, () => n, { description: `Lists kind ${n}.` }),
  );
  functions.push(tool("void_invoice", () => "void", { description: "Cancels an invoice." }));
  const runner = watching(
    [toolset({ name: "erp", tools: functions })],
    "search_functions('cancel invoices'), void_invoice()",
  );
  await runner.say("Go");
  expect(Buffer.byteLength(runner.requests[0].tools[0].description)).toBeLessThan(8192);
  expect((await runner.results())[0].output).toEqual([expect.stringContaining("def void_invoice("), "void"]);
});

test("an MCP tool that says it only reads is counted in the account of failed code", async () => {
  const code = "demo.echo('hi'); pay(); 1 / 0";
  const runner = watching([server("demo", [EVERYTHING, "stdio"]), tool("pay", () => 1)], code);
  await runner.say("Go");
  expect((await runner.results())[0].stderr).toContain("\n- echo, which only reads (1)\n- pay, done (1)");
});

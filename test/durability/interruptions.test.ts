import {
  callAgent,
  customAgent,
  InMemoryStore,
  javascriptTool,
  modelAgent,
  pythonTool,
  Runner,
  sequenceAgent,
} from "adk-gen";
import { expect, test, vi } from "vitest";
import { runnerOf, SESSION, tool } from "../support/agents.js";
import { GO, RUN, slowTool, stepping } from "../support/durable.js";
import { execute, newDatabase, openAt } from "../support/stores.js";

const UNKNOWN = "it is not known whether this call took effect";

/** Leaves a store as a process does that dies in the call of `slow`, which from then on answers at once. */
async function crashedIn(slow, agent, request = {}) {
  const runner = runnerOf(agent);
  await runner.start({ ...GO, ...request });
  await slow.started();
  await runner.close();
  slow.finish();
  return runner.store;
}

test("the model is told that a call under way has an unknown outcome, and keeps the results beside it", async () => {
  const [slow, quick] = [slowTool("slow"), vi.fn(() => "quick")];
  const agent = () => stepping("a", [["slow", "quick"]], { tools: [slow, tool("quick", quick)] });
  const first = runnerOf(agent());
  await first.start(GO);
  await vi.waitFor(async () => expect(await first.results()).toEqual([{ result: "quick" }]));
  await first.close();

  const { text } = await runnerOf(agent(), first.store).ask(GO);
  expect(JSON.parse(text)).toEqual([expect.stringContaining(UNKNOWN), "quick"]);
  expect([slow.calls.length, quick.mock.calls.length]).toEqual([1, 1]);
});

test("a call step that was under way fails the run, and the same id gives that failure again", async () => {
  const slow = slowTool("slow");
  const agent = () => callAgent({ name: "step", tool: slow });
  const runner = runnerOf(agent(), await crashedIn(slow, agent()));
  const onError = vi.fn();
  await runner.continueRuns({ onError });
  expect(onError.mock.calls).toMatchObject([[{ message: expect.stringContaining(UNKNOWN) }, RUN]]);
  await expect(runner.ask(GO)).rejects.toThrow(UNKNOWN);
  expect([await runner.runs.status(RUN), slow.calls.length]).toEqual(["failed", 1]);
});

test("a run beneath a custom agent fails with that reason", async () => {
  const slow = slowTool("slow", { idempotent: true });
  const agent = () =>
    customAgent({
      name: "c",
      agents: [stepping("a", [["slow"]], { tools: [slow] })],
      async *run(ctx) {
        await ctx.runAgent("a");
        yield {};
      },
    });
  const runner = runnerOf(agent(), await crashedIn(slow, agent()));
  await expect(runner.ask(GO)).rejects.toThrow('interrupted in the custom agent "c"');
  expect([await runner.runs.status(RUN), slow.calls.length]).toEqual(["failed", 1]);
  expect(await runner.results()).toEqual([{ error: expect.stringContaining(UNKNOWN) }]);
});

test.each([
  ["renamed", (a, b) => sequenceAgent({ name: "all", agents: [a("first"), b("other")] })],
  ["moved", (a, b) => sequenceAgent({ name: "all", agents: [b("second"), a("first")] })],
  [
    "of another kind",
    (a) => sequenceAgent({ name: "all", agents: [a("first"), sequenceAgent({ name: "second", agents: [a("x")] })] }),
  ],
  ["no longer beneath the root", (_, b) => b("second")],
])("a run whose agent is now %s fails with that reason", async (_, changed) => {
  const slow = slowTool("slow", { idempotent: true });
  const [a, b] = [(name) => stepping(name, []), (name) => stepping(name, [["slow"]], { tools: [slow] })];
  const store = await crashedIn(slow, sequenceAgent({ name: "all", agents: [a("first"), b("second")] }));
  const runner = runnerOf(changed(a, b), store);
  await expect(runner.ask(GO)).rejects.toThrow("the agents have changed since");
  expect([await runner.runs.status(RUN), slow.calls.length]).toEqual(["failed", 1]);
});

test.each([
  [4, "done"],
  [5, "failed"],
])("after %i interruptions without progress, a run is %s", async (count, status) => {
  const [slow, store] = [slowTool("slow", { idempotent: true }), new InMemoryStore()];
  const next = () => runnerOf(stepping("a", [["slow"]], { tools: [slow] }), store);
  for (let attempt = 1; attempt <= count; attempt++) {
    const runner = next();
    await runner.start(GO);
    await slow.started(attempt);
    await runner.close();
  }
  slow.finish();
  const runner = next();
  const failure = await runner.ask(GO).then(() => "", String);
  expect([await runner.runs.status(RUN), failure.includes("5 times without progress")]).toEqual([status, count === 5]);
});

test("a run that makes progress may be interrupted any number of times", async () => {
  const tools = Array.from({ length: 8 }, (_, index) => slowTool(`t${index}`, { idempotent: true }));
  const store = new InMemoryStore();
  const next = () =>
    runnerOf(
      stepping(
        "a",
        tools.map(({ name }) => [name]),
        { tools },
      ),
      store,
    );
  for (const slow of tools) {
    const runner = next();
    await runner.start(GO);
    await slow.started();
    await runner.close();
    slow.finish();
  }
  expect(JSON.parse((await next().ask(GO)).text)).toEqual(tools.map(({ name }) => name));
});

test("a continued run keeps its scopes, and the tokens that it has used", async () => {
  const slow = slowTool("slow", { idempotent: true });
  const tools = [slow, tool("admin", () => "ran", { scopes: ["admin"] })];
  const agent = () => stepping("a", [["slow"], ["admin"], ["slow"]], { tools, limits: { tokens: 15 } });
  const runner = runnerOf(agent(), await crashedIn(slow, agent(), { scopes: [] }));
  await expect(runner.ask(GO)).rejects.toThrow(/20 tokens/);
  expect(await runner.results()).toEqual([{ result: "slow" }, { error: expect.stringContaining("admin") }]);
});

test.each([
  [pythonTool, ["x = 1", "x += 1\nquick()\nslow()", "x"]],
  [javascriptTool, ["let x = 1", "x += 1; await quick({}); await slow({})", "x"]],
])("after a crash in code, the model is told of its calls, and earlier variables stand (%#)", async (make, codes) => {
  const [slow, quick] = [slowTool("slow"), vi.fn(() => "quick")];
  const agent = () => {
    const tools = [make({ name: "code", mode: "repl", functions: [slow, tool("quick", quick)] })];
    return stepping(
      "a",
      codes.map((code) => [{ name: "code", args: { code } }]),
      { tools },
    );
  };
  const [file, copy] = [await newDatabase("sqlite"), await newDatabase("sqlite")];
  const first = runnerOf(agent(), await openAt(file));
  await first.start(GO);
  await vi.waitUntil(async () => (await first.events()).some(({ actions }) => actions.innerCalls), 20_000);
  // A runner that closes saves its variables, which one that crashes cannot.
  await execute(file, `VACUUM INTO '${copy}'`);

  const [, lost, after] = JSON.parse((await runnerOf(agent(), await openAt(copy)).ask(GO)).text);
  expect(lost).toMatch(new RegExp(`${UNKNOWN}.*quick.*slow`, "s"));
  expect([after.output, slow.calls.length, quick.mock.calls.length]).toEqual([1, 1, 1]);
});

test("a hand-over waits for the call under way, and gives one up that outlasts its time", async () => {
  for (const isInTime of [true, false]) {
    const slow = slowTool("slow");
    const agent = () => stepping("a", [["slow"]], { tools: [slow] });
    const first = runnerOf(agent());
    const asked = first.ask(GO).catch((error) => error.code);
    await slow.started();
    const handedOver = first.runs.handOver(isInTime ? 60_000 : 10);
    if (isInTime) slow.finish();
    await handedOver;
    const { text } = await runnerOf(agent(), first.store).ask(GO);
    expect([await asked, slow.calls.length]).toEqual(["interrupted", 1]);
    expect(text).toContain(isInTime ? '["slow"]' : UNKNOWN);
  }
});

test("a new message cancels an interrupted run that is not in the background", async () => {
  const slow = slowTool("slow", { idempotent: true });
  const first = runnerOf(stepping("a", [["slow"]], { tools: [slow] }));
  const asked = first.ask(GO).catch(() => {});
  await slow.started();
  await Promise.all([first.close(), asked]);
  const runner = runnerOf(stepping("a", []), first.store);
  await runner.say("Never mind");
  await expect(runner.ask(GO)).rejects.toThrow("a new message came");
  expect([await runner.runs.status(RUN), slow.calls.length]).toEqual(["cancelled", 1]);
});

test("a queued run waits for a worker, and one that is cancelled first never runs", async () => {
  const added = [];
  const generateContent = vi.fn();
  const agent = modelAgent({ name: "a", model: { name: "m", generateContent }, instruction: "" });
  await using front = new Runner({ appName: "app", agent, queue: { add: async (run) => void added.push(run) } });
  await front.start(GO);
  expect([added, await front.runs.status(RUN), await front.runs.interrupted()]).toMatchObject([[RUN], "running", []]);
  expect(await front.runs.cancel(RUN)).toBe("cancelled");
  expect(await runnerOf(agent, front.store).runs.continue(RUN)).toBe("cancelled");
  expect(generateContent).not.toHaveBeenCalled();
});

test.each(["", 5, "x".repeat(513), ".."])("the id %j is refused, and nothing is stored", async (runId) => {
  const runner = runnerOf(stepping("a", []));
  await expect(runner.ask({ ...GO, runId })).rejects.toThrow("a run's id must be");
  expect(await runner.sessions.get(SESSION)).toBeUndefined();
});

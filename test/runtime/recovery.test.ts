import { customAgent, exitLoop, InMemoryStore, loopAgent, parallelAgent } from "adk-gen";
import { expect, test } from "vitest";
import { calls, outline, runnerOf, scripted, tick, tool } from "../support/agents.js";

const DONE = { text: "Done." };

/** A store whose process dies just before a call's result is stored. */
class DyingStore extends InMemoryStore {
  dying = false;
  override async openSession(key, signal) {
    const session = await super.openSession(key, signal);
    const dies = (event) => this.dying && event.content?.role === "tool";
    return {
      ...session,
      append: (events) =>
        events.some((event) => dies(event)) ? Promise.reject(new Error("died")) : session.append(events),
    };
  }
}

test.each(["the root", "an agent tool"])(
  "after a crash, an approved call of %s is unknown, and is never repeated",
  async (place) => {
    let payments = 0;
    const payer = scripted("payer", [calls("pay"), DONE], {
      tools: [tool("pay", () => ++payments, { approval: "always" })],
    });
    const root =
      place === "the root"
        ? payer
        : scripted("boss", [{ call: "payer", args: { request: "Pay" } }, DONE], { tools: [payer] });
    const store = new DyingStore();
    const before = runnerOf(root, store);
    const [call] = (await before.say("Go")).pending;
    store.dying = true;
    await expect(before.answer(call)).rejects.toThrow("died");
    store.dying = false;

    const after = runnerOf(root, store);
    await expect(after.answer(call)).rejects.toThrow("already approved");
    expect(await after.say("Did it work?")).toMatchObject({ status: "done", text: "Done." });
    expect(payments).toBe(1);
    const unknown = { error: expect.stringContaining("not known whether this call took effect") };
    expect(await after.results()).toEqual(root === payer ? [unknown] : [unknown, unknown]);
    const name = root === payer ? "pay" : "payer";
    expect(outline(root.requests[1])).toEqual([
      "user: Go",
      `model: <${name}>`,
      `tool: <${name}>`,
      "user: Did it work?",
    ]);
  },
);

test("an agent that is run again after it was stopped sees a result for the call that it left", async () => {
  const payer = scripted("payer", [calls("pay"), DONE], { tools: [tool("pay", () => 1, { approval: "always" })] });
  let attempts = 0;
  const flaky = customAgent({
    name: "flaky",
    async *run() {
      await tick();
      if (attempts++ === 0) throw new Error("not yet");
      yield {};
    },
  });
  const retry = customAgent({
    name: "retry",
    agents: [parallelAgent({ name: "both", agents: [payer, flaky] })],
    async *run(ctx) {
      await ctx.runAgent("both").catch(() => ctx.runAgent("both"));
      yield {};
    },
  });
  await runnerOf(retry).say("Go");
  expect(outline(payer.requests[1])).toEqual(["user: Go", "model: <pay>", "tool: <pay>"]);
});

test("one agent cannot run twice at once in one conversation", async () => {
  const twice = customAgent({
    name: "twice",
    agents: [scripted("a", [calls("look"), calls("look"), DONE, DONE], { tools: [tool("look", tick)] })],
    async *run(ctx) {
      await Promise.all([ctx.runAgent("a"), ctx.runAgent("a")]);
      yield {};
    },
  });
  await expect(runnerOf(twice).say("Go")).rejects.toThrow('"a" is already running');
});

test("a tool with a timeout that throws at once leaves nothing to reject when the run is cancelled", async () => {
  const controller = new AbortController();
  const fail = () => {
    throw new Error("no");
  };
  const tools = [tool("fail", fail, { timeoutMs: 60_000 }), tool("stop", () => controller.abort())];
  const runner = runnerOf(scripted("a", [calls("fail"), calls("stop")], { tools }));
  await expect(runner.say("Go", { signal: controller.signal })).rejects.toThrow("cancelled");
  // The test runner fails on an unhandled rejection.
  await tick();
  expect((await runner.results())[0]).toEqual({ error: "no" });
});

test("a transfer that exit_loop overrides is not in the log", async () => {
  const both = { calls: [{ call: "transfer_to_agent", args: { agent_name: "b" } }, { call: "exit_loop" }] };
  const a = scripted("a", [both], { tools: [exitLoop], transfer: [scripted("b", [])] });
  const runner = runnerOf(loopAgent({ name: "loop", agents: [a], maxRounds: 2 }));
  await runner.say("Go");
  expect((await runner.events()).flatMap(({ actions }) => actions.transferToAgent ?? [])).toEqual([]);
});

test("an empty message is refused before it is stored", async () => {
  const agent = scripted("a", [DONE]);
  const runner = runnerOf(agent);
  await expect(runner.say(" ")).rejects.toThrow("the message is empty");
  await runner.say("Go");
  expect(outline(agent.requests[0])).toEqual(["user: Go"]);
});

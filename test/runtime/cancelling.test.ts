import { setTimeout as sleep } from "node:timers/promises";
import type { ToolContext } from "adk-gen";
import { modelAgent, type State } from "adk-gen";
import { expect, test } from "vitest";
import { calls, gate, never, outline, runnerOf, SESSION, scripted, tick, tool } from "../support/agents.js";

const STOPPED =
  "the run was stopped while this call was under way; it may have taken effect, so check before repeating it";

test("an abort stops a tool that ignores its signal, keeps a finished result, and leaves a usable session", async () => {
  const started = gate<AbortSignal>();
  const inner = scripted("inner", [calls("hang")], {
    tools: [tool("hang", (_, { signal }) => started.open(signal) ?? never())],
  });
  const agent = scripted(
    "a",
    [{ calls: [{ call: "quick" }, { call: "inner", args: { request: "Go" } }] }, { text: "Back." }],
    { tools: [tool("quick", () => 1), inner] },
  );
  const runner = runnerOf(agent);
  const controller = new AbortController();
  const running = runner.say("Go", { signal: controller.signal });
  const signal = await started.opened;
  controller.abort("enough");
  await expect(running).rejects.toMatchObject({ kind: "agent", cause: "enough" });
  expect(signal.aborted).toBe(true);
  const cancelled = { error: STOPPED };
  expect(await runner.results()).toEqual([cancelled, { result: 1 }, cancelled]);
  await runner.say("Again");
  expect(outline(agent.requests[1])).toEqual([
    "user: Go",
    "model: <quick,inner>",
    "tool: <quick,inner>",
    "user: Again",
  ]);
});

test("leaving the loop at a call keeps that call from running, and gives it a result", async () => {
  const ran = [];
  const runner = runnerOf(scripted("a", [calls("t")], { tools: [tool("t", () => ran.push(1))] }));
  for await (const _ of runner.run({ ...SESSION, message: "Go" })) {
    await tick();
    break;
  }
  expect([ran, await runner.results()]).toEqual([[], [{ error: "the run was stopped before this call ran" }]]);
});

test("a slow reader holds the model's stream back, and leaving ends that stream", async () => {
  let chunks = 0;
  const ended = gate<boolean>();
  const model = {
    name: "endless",
    async *generateContent(_, { signal }) {
      try {
        for (;;) yield { content: { role: "model", parts: [{ text: String(++chunks) }] }, partial: true };
      } finally {
        ended.open(signal.aborted);
      }
    },
  };
  for await (const _ of runnerOf(modelAgent({ name: "a", model, instruction: "" })).run({
    ...SESSION,
    message: "Go",
  })) {
    await tick();
    expect(chunks).toBe(1);
    break;
  }
  expect(await ended.opened).toBe(true);
});

test("closing the runner ends a run whose reader has stopped asking", async () => {
  const runner = runnerOf(scripted("a", [calls("t")], { tools: [tool("t", never)] }));
  await runner.run({ ...SESSION, message: "Go" }).next();
  await runner.close();
  expect(await runner.results()).toHaveLength(1);
  await expect(runner.say("Again")).rejects.toThrow("closed");
});

test("a write after a call has timed out is refused, not lost in silence", async () => {
  let state: State;
  const runner = runnerOf(
    scripted("a", [calls("t"), { text: "Done." }], {
      tools: [
        tool(
          "t",
          (_, ctx) => {
            state = ctx.state;
            return never();
          },
          { timeoutMs: 1 },
        ),
      ],
    }),
  );
  await runner.say("Go");
  expect(() => state.set("late", 1)).toThrow("after its call had ended");
});

test("a handler that finishes soon after the run is cancelled has its real result stored, through its hooks", async () => {
  const controller = new AbortController();
  const pay = tool(
    "pay",
    async (_, { state }) => {
      controller.abort();
      await sleep(30);
      state.set("paid", true);
      return { receipt: 7, card: "4242" };
    },
    { approval: "always", timeoutMs: 10_000 },
  );
  const hooks = { afterTool: [async (_, { receipt }) => sleep(1, { receipt })] };
  const runner = runnerOf(scripted("a", [calls("pay")], { tools: [pay], hooks }));
  const { pending } = await runner.say("Go");
  await expect(runner.answer(pending[0], true, { signal: controller.signal })).rejects.toThrow("cancelled");
  expect([await runner.results(), await runner.state()]).toEqual([[{ receipt: 7 }], { paid: true }]);
  expect((await runner.events()).at(-1)).toMatchObject({ errorCode: "cancelled" });
});

test("a call that is cancelled in its before_tool hook never runs, and is reported so", async () => {
  const controller = new AbortController();
  const ran = [];
  const hooks = { beforeTool: [async () => controller.abort()] };
  const runner = runnerOf(scripted("a", [calls("t")], { tools: [tool("t", () => ran.push(1))], hooks }));
  await expect(runner.say("Go", { signal: controller.signal })).rejects.toThrow("cancelled");
  await tick();
  expect([ran, await runner.results()]).toEqual([[], [{ error: "the run was stopped before this call ran" }]]);
});

test("deleting a session cancels its run and those that queue, and nothing comes back", async () => {
  const started = gate<ToolContext>();
  const runner = runnerOf(
    scripted("a", [calls("t")], { tools: [tool("t", (_, ctx) => started.open(ctx) ?? never())] }),
  );
  const runs = Promise.allSettled([runner.say("One"), runner.say("Two")]);
  const ctx = await started.opened;
  await runner.sessions.delete(SESSION);
  expect((await runs).map(({ reason }) => reason.message)).toEqual(
    Array(2).fill("the run was cancelled: its session was deleted"),
  );
  await expect(ctx.artifacts.save("late.txt", "text")).rejects.toThrow("session");
  expect(await runner.sessions.has(SESSION)).toBe(false);
});

test.each([".", "..", "x".repeat(513), "\ud800"])(
  "a session whose id no URL can name is not created: %#",
  async (id) => {
    const runner = runnerOf(scripted("a", [{ text: "Hello." }]));
    await expect(runner.say("Go", { sessionId: id })).rejects.toThrow("id must be at most 512 characters");
    await expect(runner.sessions.create({ userId: id, sessionId: "s" })).rejects.toThrow("id must be");
    expect(await runner.sessions.list("u")).toEqual([]);

    const key = { appName: "app", userId: "u", sessionId: id };
    await (await runner.store.openSession(key, new AbortController().signal)).release();
    expect((await runner.say("Go", { sessionId: id })).text).toBe("Hello.");
  },
);

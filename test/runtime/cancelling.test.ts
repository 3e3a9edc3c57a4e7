import { modelAgent, type State } from "adk-gen";
import { expect, test } from "vitest";
import { calls, gate, never, outline, runnerOf, SESSION, scripted, tick, tool } from "../support/agents.js";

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
  const cancelled = { error: "the run was cancelled: its signal aborted" };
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
    scripted("a", [calls("t"), { text: "" }], {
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

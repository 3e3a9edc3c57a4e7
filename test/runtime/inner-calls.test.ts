import { pythonTool } from "adk-gen";
import { expect, onTestFinished, test, vi } from "vitest";
import { calls, runnerOf, scripted, tool } from "../support/agents.js";

const DONE = { text: "Done." };

test("each host call has an id of its own, and passes the agent's tool hooks", async () => {
  const ids = [];
  const parameters = { type: "object", properties: { amount: { type: "integer" } } };
  const pay = tool(
    "pay",
    ({ amount }, { functionCallId }) => {
      if (amount === 0) throw new Error("nothing to pay");
      return ids.push(functionCallId);
    },
    { parameters },
  );
  const guarded = [];
  const hooks = {
    beforeTool: [
      ({ id, name, args }) => {
        guarded.push(id);
        if (name === "pay" && args.amount > 100) throw new Error("too much");
      },
    ],
    onToolError: [(_, { message }) => (message === "nothing to pay" ? "excused" : undefined)],
    afterTool: [({ name }, result) => (name === "pay" ? [result] : undefined)],
  };
  const code = "out = [pay(1), pay(2), pay(0)]\ntry: pay(500)\nexcept HostFunctionError as e: out.append(str(e))\nout";
  const tools = [pythonTool({ name: "python", functions: [pay] })];
  const runner = runnerOf(scripted("a", [{ call: "python", args: { code } }, DONE], { tools, hooks }));
  await runner.say("Go");
  expect((await runner.results())[0].output).toEqual([
    [1],
    [2],
    ["excused"],
    expect.stringContaining('a before_tool hook of "a" failed: too much'),
  ]);
  expect(new Set(guarded).size).toBe(5);
  expect(ids).toEqual(guarded.slice(1, 3));
});

test("an inner call that needs approval does not run if its maker does not pause", async () => {
  const ran = [];
  const pay = tool("pay", () => ran.push(1), { approval: "always" });
  const outer = tool("outer", (_, { callTool, signal }) => callTool({ tool: pay, args: {}, signal }));
  const runner = runnerOf(scripted("a", [calls("outer"), DONE], { tools: [outer] }));
  await runner.say("Go");
  expect([ran, await runner.results()]).toEqual([[], [{ kind: "waiting", id: expect.any(String) }]]);
  expect((await runner.events()).flatMap(({ actions }) => actions.innerCalls ?? [])).toMatchObject([
    { name: "pay", status: "ended", failure: "not_run" },
  ]);
});

test("calls that are made together, and inner calls, each record their own time", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: 1_000_000 });
  onTestFinished(() => void vi.useRealTimers());
  const wait = tool("wait", () => void vi.advanceTimersByTime(2000));
  const slow = tool("slow", async (_, { callTool, signal }) => {
    await new Promise(setImmediate);
    vi.advanceTimersByTime(1000);
    await callTool({ tool: wait, args: {}, signal });
  });
  const tools = [slow, tool("quick", () => 1)];
  const runner = runnerOf(scripted("a", [calls("slow", "quick"), calls("quick"), DONE], { tools }));
  await runner.say("Go");
  const actions = (await runner.events()).map((event) => event.actions);
  expect(actions.flatMap(({ callSeconds = {} }) => Object.values(callSeconds))).toEqual([3, 0]);
  expect(actions.flatMap(({ innerCalls = [] }) => innerCalls)).toMatchObject([{ startedAt: 1001, seconds: 2 }]);
});

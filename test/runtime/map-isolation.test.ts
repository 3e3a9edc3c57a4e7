import { callAgent, mapAgent, sequenceAgent } from "adk-gen";
import { expect, test } from "vitest";
import { runnerOf, SESSION, tool } from "../support/agents.js";

const over = (agent, more = {}) => runnerOf(mapAgent({ name: "all", over: "xs", as: "x", agent, ...more }));

test("a handler's write to a key that the item saves later stays in the item", async () => {
  const seen = [];
  const mark = tool("mark", (_, { state }) => {
    seen.push(state.get("y"));
    state.set("y", state.get("x"));
  });
  const agents = [
    callAgent({ name: "one", tool: mark }),
    callAgent({ name: "two", tool: tool("two", () => 2), saveAs: "y" }),
  ];
  const runner = over(sequenceAgent({ name: "item", agents }), { concurrency: 1 });
  await runner.say("Go", { state: { xs: ["a", "b"] } });
  expect([seen, await runner.state()]).toEqual([[undefined, undefined], { xs: ["a", "b"] }]);
});

test("calls that are approved together with one that is denied all run, and no new item starts", async () => {
  const paid = [];
  const pay = tool("pay", ({ x }) => paid.push(x), { approval: ({ x }) => x < 32 });
  const runner = over(callAgent({ name: "item", tool: pay, args: { x: "x" } }), { concurrency: 1 });
  const { pending } = await runner.say("Go", { state: { xs: [...Array(40).keys()] } });
  const approvals = pending.map(({ id, args }) => ({ id, approved: args.x !== 3 }));
  await expect(runner.ask({ ...SESSION, approvals })).rejects.toThrow("xs[3]");
  expect(paid).toEqual([...Array(32).keys()].filter((x) => x !== 3));
});

test("a hook's result in place of a failed call must fit the function's type", async () => {
  const broken = tool("broken", () => Promise.reject(new Error("no")), { response: { type: "boolean" } });
  const runner = over(callAgent({ name: "item", tool: broken, hooks: { onToolError: [() => "skipped"] } }));
  await expect(runner.say("Go", { state: { xs: [1] } })).rejects.toThrow("gave an invalid result for broken");
});

import {
  customAgent,
  exitLoop,
  functionCallsOf,
  functionResponsesOf,
  functionTool,
  InMemoryStore,
  loopAgent,
  parallelAgent,
} from "adk-gen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { calls, outline, runnerOf, SESSION, scripted, tool } from "../support/agents.js";
import { build, tree } from "../support/random-workflows.js";

const DONE = { text: "Done." };

function payer(replies, options = {}) {
  const ran = [];
  const parameters = { type: "object", properties: { cents: { type: "integer", default: 5 } } };
  const pay = functionTool({
    name: "pay",
    parameters,
    approval: "always",
    execute: (args, { state }) => ran.push({ ...args, temp: state.get("temp:k") }),
    ...options,
  });
  const agent = scripted("a", replies, { tools: [pay, tool("look", () => ran.push("look"))] });
  return { ran, agent, runner: runnerOf(agent) };
}

test("an approved call runs once, as it was shown, and its finished sibling does not run again", async () => {
  const { ran, agent, runner } = payer([calls("pay", "look"), DONE]);
  const { status, pending } = await runner.say("Go", { state: { "temp:k": 1 } });
  expect([status, pending, ran]).toEqual([
    "paused",
    [{ id: expect.any(String), name: "pay", args: { cents: 5 }, agent: "a" }],
    ["look"],
  ]);
  expect(Object.keys((await runner.events()).at(-1).actions.requestedToolConfirmations)).toEqual([pending[0].id]);
  pending[0].args.cents = 999;
  expect(await runner.answer(pending[0])).toMatchObject({ status: "done", text: "Done." });
  await expect(runner.answer(pending[0])).rejects.toThrow("already approved or denied");
  expect(ran).toEqual(["look", { cents: 5, temp: undefined }]);
  expect(outline(agent.requests[1])).toEqual(["user: Go", "model: <pay,look>", "tool: <pay,look>"]);
  expect(await runner.results()).toHaveLength(2);
});

test("a model is told the start and the end of a denial's reason, and nothing of an approval's", async () => {
  const { agent, runner } = payer([calls("pay", "pay"), DONE]);
  const [first, second] = (await runner.say("Go")).pending.map(({ id }) => id);
  const answer = (...approvals) => runner.ask({ ...SESSION, approvals });
  await expect(answer({ id: first, approved: false, reason: 1 })).rejects.toThrow('"reason" must be text');
  await answer(
    { id: first, approved: false, reason: `Too ${"very ".repeat(9999)}dear` },
    { id: second, approved: true, reason: "Fine" },
  );
  const [{ response }] = functionResponsesOf(agent.requests[1].contents.at(-1));
  expect(response.error).toMatch(
    /^the user denied this call, and it did not run. The user said: "Too very.{1500,2100}dear"$/,
  );
  expect(JSON.stringify([agent.requests, await runner.events()])).not.toContain("Fine");
});

test("of two approvals at once, one is an error", async () => {
  const { ran, runner } = payer([calls("pay"), DONE]);
  const { pending } = await runner.say("Go");
  const outcomes = await Promise.allSettled([runner.answer(pending[0]), runner.answer(pending[0])]);
  expect([outcomes.map(({ status }) => status), ran.length]).toEqual([["fulfilled", "rejected"], 1]);
});

test("a denial, or a new message, gives the model an error and runs nothing", async () => {
  const { ran, agent, runner } = payer([calls("pay"), calls("pay"), DONE]);
  const second = await runner.answer((await runner.say("Go")).pending[0], false);
  await runner.say("Forget it");
  expect(await runner.results()).toEqual(Array(2).fill({ error: "the user denied this call, and it did not run" }));
  expect(outline(agent.requests[2]).slice(-2)).toEqual(["tool: <pay>", "user: Forget it"]);
  await expect(runner.answer(second.pending[0])).rejects.toThrow("already");
  expect(ran).toEqual([]);
});

test("calls can be answered one at a time, and a wrong id changes nothing", async () => {
  const { ran, runner } = payer([calls("pay", "pay"), DONE]);
  const { pending } = await runner.say("Go");
  await expect(runner.answer({ id: "constructor" })).rejects.toThrow("no call with the id");
  await expect(runner.answer(pending[0], "no")).rejects.toThrow("true or false");
  expect(await runner.answer(pending[1])).toMatchObject({ status: "paused", pending: [pending[0]] });
  expect((await runner.answer(pending[0])).status).toBe("done");
  expect(ran).toHaveLength(2);
});

test.each([
  ["returns false", () => false, "done"],
  ["throws", () => Promise.reject(new Error("unsure")), "paused"],
  ["returns nothing", () => undefined, "paused"],
])("a predicate that %s", async (_, approval, status) => {
  expect((await payer([calls("pay"), DONE], { approval }).runner.say("Go")).status).toBe(status);
});

test("a resumed run holds at most the scopes that it paused with", async () => {
  const held = [];
  const { runner } = payer([calls("pay"), calls("pay"), DONE], { execute: (_, { scopes }) => held.push(scopes) });
  const first = await runner.say("Go", { scopes: ["a", "b"] });
  const second = await runner.answer(first.pending[0]);
  await runner.answer(second.pending[0], true, { scopes: ["b", "admin"] });
  expect(held).toEqual([["a", "b"], ["b"]]);
});

test("a pause can be answered from inside the event loop", async () => {
  const { ran, runner } = payer([calls("pay"), DONE]);
  for await (const { actions } of runner.run({ ...SESSION, message: "Go" })) {
    for (const call of Object.values(actions.requestedToolConfirmations ?? {})) await runner.answer(call);
  }
  expect(ran).toHaveLength(1);
});

test("a transfer beside a paused call takes effect after it", async () => {
  const transfer = { call: "transfer_to_agent", args: { agent_name: "b" } };
  const runner = runnerOf(
    scripted("a", [{ calls: [transfer, { call: "pay" }] }], {
      tools: [tool("pay", () => 1, { approval: "always" })],
      transfer: [scripted("b", [DONE])],
    }),
  );
  expect((await runner.answer((await runner.say("Go")).pending[0])).text).toBe("Done.");
});

test("a branch's exit_loop still counts when its sibling pauses", async () => {
  const { agent } = payer([calls("pay"), DONE]);
  const both = parallelAgent({
    name: "p",
    agents: [agent, scripted("exits", [calls("exit_loop")], { tools: [exitLoop] })],
  });
  const runner = runnerOf(loopAgent({ name: "l", agents: [both], maxRounds: 9 }));
  expect((await runner.answer((await runner.say("Go")).pending[0])).status).toBe("done");
});

test("approval beneath a custom agent is an error, even if the handler catches it", async () => {
  const { ran, agent } = payer([calls("pay")]);
  const custom = customAgent({
    name: "c",
    agents: [agent],
    async *run(ctx) {
      await ctx.runAgent("a").catch(() => {});
      yield {};
    },
  });
  const runner = runnerOf(custom);
  await expect(runner.say("Go")).rejects.toThrow('cannot wait for approval beneath the custom agent "c"');
  expect([ran, await runner.results()]).toEqual([[], [{ error: "the run was stopped before this call ran" }]]);
});

test("at any depth, a run that pauses and is resumed by new runners does just what one that never pauses does", async () => {
  await fc.assert(
    fc.asyncProperty(tree, fc.infiniteStream(fc.nat()), async (shape, choices) => {
      const [straight, paused] = [[], []];
      const given = { state: { list: [1, 2, 3] } };
      const { text, output } = await runnerOf(build(shape, "r", undefined, (step) => straight.push(step))).say(
        "Go",
        given,
      );
      const store = new InMemoryStore();
      const fresh = () =>
        runnerOf(
          build(shape, "r", "always", (step) => paused.push(step)),
          store,
        );
      let result = await fresh().say("Go", given);
      while (result.status === "paused")
        result = await fresh().answer(result.pending[choices.next().value % result.pending.length]);
      expect(paused.toSorted()).toEqual(straight.toSorted());
      // Which branch ends last is a matter of timing.
      if (!JSON.stringify(shape).includes("parallel")) expect(result).toMatchObject({ text, output });
      const events = await fresh().events();
      const ids = (of) => events.flatMap((event) => of(event.content).map(({ id }) => id)).sort();
      expect(ids(functionResponsesOf)).toEqual(ids(functionCallsOf));
    }),
    { seed: 4, numRuns: 150 },
  );
});

import { content, customAgent, exitLoop, loopAgent, parallelAgent, sequenceAgent } from "adk-gen";
import { expect, test } from "vitest";
import { calls, gate, never, outline, runnerOf, scripted, tool } from "../support/agents.js";

const transferTo = (agent_name) => ({ call: "transfer_to_agent", args: { agent_name } });
const texts = (...all) => all.map((text) => ({ text }));

test("other agents' output reaches a model as user content, and no request ends on a model turn", async () => {
  const writer = scripted("writer", [calls("t"), ...texts("Draft.")], { tools: [tool("t", () => 1)] });
  const editor = scripted("editor", texts("Edit.", "Again."));
  expect((await runnerOf(sequenceAgent({ name: "s", agents: [writer, editor, editor] })).say("Go")).text).toBe(
    "Again.",
  );
  expect(outline(editor.requests[1])).toEqual([
    "user: Go",
    "user: [writer] called t with {}",
    'user: [writer] got from t: {"result":1}',
    "user: [writer] said: Draft.",
    "model: Edit.",
    "user: Continue.",
  ]);
});

test("exit_loop ends only the innermost loop, with no further model call", async () => {
  const fifthExits = Array(5)
    .fill([...texts(..."1234"), calls("exit_loop")])
    .flat();
  const step = scripted("step", fifthExits, { tools: [exitLoop] });
  const judge = scripted("judge", fifthExits, { tools: [exitLoop] });
  const inner = loopAgent({ name: "inner", agents: [sequenceAgent({ name: "body", agents: [step] })], maxRounds: 99 });
  const outer = loopAgent({ name: "outer", agents: [inner, judge], maxRounds: 99 });
  expect(
    (await runnerOf(sequenceAgent({ name: "s", agents: [outer, scripted("last", texts("End."))] })).say("Go")).text,
  ).toBe("End.");
  expect([step.requests.length, judge.requests.length]).toEqual([25, 5]);
});

test("a loop stops at its cap", async () => {
  expect(
    (await runnerOf(loopAgent({ name: "l", agents: [scripted("a", texts(..."12345"))], maxRounds: 3 })).say("Go")).text,
  ).toBe("3");
});

test.each(["all", "none"])(
  "with history %s, a branch sees its own call and result and not its sibling",
  async (history) => {
    const spoken = gate();
    const a = scripted("a", [calls("wait"), ...texts("A.")], { tools: [tool("wait", () => spoken.opened)], history });
    const b = scripted("b", texts("B."), { hooks: { afterAgent: [() => spoken.open()] } });
    const later = scripted("later", texts("Both."));
    await runnerOf(
      sequenceAgent({
        name: "s",
        agents: [parallelAgent({ name: "p", agents: [a, b] }), parallelAgent({ name: "q", agents: [later] })],
      }),
    ).say("Go");
    expect(outline(a.requests[1])).toEqual(["user: Go", "model: <wait>", "tool: <wait>"]);
    expect(outline(later.requests[0])).toEqual(expect.arrayContaining(["user: [a] said: A.", "user: [b] said: B."]));
  },
);

test("a branch that fails stops the others, whose calls get results", async () => {
  const started = gate();
  const busy = scripted("busy", [calls("hang")], { tools: [tool("hang", () => started.open() ?? never())] });
  const failing = scripted("failing", [], { hooks: { beforeAgent: [() => started.opened] } });
  const runner = runnerOf(parallelAgent({ name: "p", agents: [busy, failing] }));
  await expect(runner.say("Go")).rejects.toThrow('ran out of replies for "failing"');
  expect(await runner.results()).toEqual([{ error: expect.any(String) }]);
});

test.each([
  ["can transfer back", (root) => [root], "target"],
  ["can transfer back through another", (root) => [scripted("middle", [], { transfer: [root] })], "target"],
  ["cannot transfer back", () => [], "root"],
])("after a transfer to an agent that %s, the next turn starts at the right agent", async (_, onward, expected) => {
  const target = scripted("target", texts("First.", "target"), { transfer: () => targets });
  const root = scripted("root", [transferTo("target"), ...texts("root")], { transfer: [target] });
  const targets = onward(root);
  const runner = runnerOf(root);
  expect((await runner.say("One")).text).toBe("First.");
  expect((await runner.say("Two")).text).toBe(expected);
});

test("agents that transfer back and forth meet the turn cap", async () => {
  const limits = { turns: 4 };
  const b = scripted("b", Array(99).fill(transferTo("a")), { transfer: () => [a], limits });
  const a = scripted("a", Array(99).fill(transferTo("b")), { transfer: [b], limits });
  await expect(runnerOf(a).say("Go")).rejects.toThrow('"a" reached its cap of 4 turns');
});

test("a custom agent yields events, runs agents, writes state and can end the invocation", async () => {
  const custom = customAgent({
    name: "custom",
    agents: [scripted("inner", texts("7"), { output: { type: "integer" } })],
    async *run(ctx) {
      const { output } = await ctx.runAgent("inner");
      yield {
        content: content("model", `${ctx.session.events.length} events, ${ctx.conversationHistory().length} messages`),
        actions: { stateDelta: { output } },
      };
      ctx.endInvocation();
    },
  });
  const runner = runnerOf(sequenceAgent({ name: "s", agents: [custom, scripted("skipped", [])] }));
  expect(await runner.say("Go")).toMatchObject({ text: "2 events, 2 messages", output: 7 });
  expect(await runner.state()).toEqual({ output: 7 });
});

test("a custom agent can end a loop", async () => {
  const counter = customAgent({
    name: "counter",
    *run({ state }) {
      state.update("n", (n = 0) => n + 1);
      yield { actions: { escalate: state.get("n") === 3 } };
    },
  });
  const runner = runnerOf(loopAgent({ name: "l", agents: [counter], maxRounds: 9 }));
  await runner.say("Go");
  expect(await runner.state()).toEqual({ n: 3 });
});

test("two agents of one name are refused", () => {
  expect(() => runnerOf(sequenceAgent({ name: "s", agents: [scripted("a", []), scripted("a", [])] }))).toThrow(
    'two agents are named "a"',
  );
});

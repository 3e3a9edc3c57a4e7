import { AdkError, content, type Event, InMemoryStore, type Llm, modelAgent, textOf } from "adk-gen";
import { describe, expect, test } from "vitest";
import { isRefusal } from "../../runtime/core/error.js";
import { standingEvents } from "../../runtime/session/standing-events.js";
import { calls, collect, gate, outline, runnerOf, SESSION, scripted, tick, tool } from "../support/agents.js";

type Runner = ReturnType<typeof runnerOf>;

const ok = (count: number) => Array(count).fill({ text: "ok" });
const setter = tool("set", (args, ctx) => {
  for (const [key, value] of Object.entries(args)) ctx.state.set(key, value);
});
const setting = (args: object) => ({ calls: [{ call: "set", args }] });

async function runOf(runner: Runner, message: string) {
  return (await runner.events()).findLast(({ content }) => textOf(content) === message).invocationId;
}

async function rewindBefore(runner: Runner, message: string) {
  await runner.sessions.rewind(SESSION, await runOf(runner, message));
}

const said = (events: readonly Event[]) => events.map(({ content }) => textOf(content)).filter(Boolean);

describe("sessions.rewind", () => {
  test("takes back a run and the later ones by a new event, and tells the model nothing of a plain chat", async () => {
    const agent = scripted("a", ok(4));
    const runner = runnerOf(agent);
    for (const message of ["one", "two", "three"]) await runner.say(message);
    const before = await runner.events();
    await rewindBefore(runner, "two");
    const after = await runner.events();
    expect(after.slice(0, -1)).toEqual(before);
    expect(after.at(-1).actions).toEqual({
      stateDelta: {},
      artifactDelta: {},
      rewindBeforeInvocationId: before[2].invocationId,
    });
    expect(standingEvents(after)).toEqual(before.slice(0, 2));
    await runner.say("four");
    expect(outline(agent.requests[3])).toEqual(["user: one", "model: ok", "user: four"]);
  });

  test("refuses a missing session, and an id that is unknown, rewound or no run's, and stores nothing", async () => {
    const runner = runnerOf(scripted("a", ok(2)));
    const refused = async (id: string) => {
      const error = await runner.sessions.rewind(SESSION, id).catch((thrown) => thrown);
      expect(isRefusal(error)).toBe(true);
      return error.message;
    };
    expect(await refused("x")).toBe('there is no session with the id "s"');
    expect(await runner.sessions.has(SESSION)).toBe(false);
    await runner.say("one");
    await runner.say("two");
    await runner.sessions.setState(SESSION, { n: 1 });
    await rewindBefore(runner, "one");
    const events = await runner.events();
    expect(await refused("x")).toBe('this session has no run with the id "x"');
    for (const message of ["one", "two"]) expect(await refused(await runOf(runner, message))).toMatch(/already been/);
    for (const { invocationId } of events.slice(-2)) expect(await refused(invocationId)).toMatch(/has no run/);
    expect(await runner.events()).toEqual(events);
  });

  test("waits for a turn that is under way, and takes that back too", async () => {
    const [started, slow] = [gate(), gate()];
    const wait = tool("wait", () => {
      started.open();
      return slow.opened;
    });
    const runner = runnerOf(scripted("a", [...ok(1), calls("wait"), ...ok(1)], { tools: [wait] }));
    await runner.say("one");
    const turn = runner.say("two");
    await started.opened;
    const rewound = rewindBefore(runner, "one");
    await tick();
    slow.open();
    await Promise.all([turn, rewound]);
    expect(standingEvents(await runner.events())).toEqual([]);
  });

  test("puts the state back, and leaves what setState has set", async () => {
    const stateSchema = {
      kept: { schema: {} },
      fresh: { schema: {} },
      plain: { schema: { default: 7 } },
      quota: { schema: {} },
    };
    const script = [setting({ kept: 1, quota: 9 }), ...ok(1), setting({ kept: 2, fresh: 2, plain: 2 }), ...ok(1)];
    const runner = runnerOf(
      scripted("a", [...script, setting({ quota: 0 }), ...ok(1)], { tools: [setter], stateSchema }),
    );
    await runner.say("one");
    await runner.say("two");
    await runner.sessions.setState(SESSION, { quota: 3 });
    await runner.say("three");
    await rewindBefore(runner, "two");
    expect(await runner.state()).toEqual({ kept: 1, plain: 7, quota: 3 });
    expect((await runner.events()).at(-1).actions).toMatchObject({
      stateDelta: { kept: 1, fresh: null, plain: 7, quota: 3 },
      removedState: ["fresh", "plain"],
    });
    await rewindBefore(runner, "one");
    expect(await runner.state()).toEqual({ plain: 7, quota: 3 });
  });

  test("a rewound compaction no longer counts, and one that is made after a rewind covers what stands", async () => {
    const seen: string[][] = [];
    const model: Llm = {
      name: "small",
      async *generateContent(request) {
        const lines = outline(request);
        const isSummary = request.tools.length === 0;
        if (!isSummary && lines.length > 5) throw new AdkError("model", "too long", { code: "context_overflow" });
        seen.push(lines);
        const text = isSummary ? `Summary of ${lines.join().match(/<\w+>/g).join("")}` : "ok";
        yield { content: content("model", text) };
      },
    };
    const runner = runnerOf(modelAgent({ name: "a", model, instruction: "", tools: [setter] }));
    const say = (name: string, messageId = name) => runner.say(`<${name}> ${"word ".repeat(400)}`, { messageId });
    const names = () => [...new Set(seen.at(-1).join().match(/<\w+>/g))].join("");
    const compactions = async () => standingEvents(await runner.events()).filter(({ actions }) => actions.compaction);
    for (const name of ["a", "b", "c", "d"]) await say(name);
    expect(await compactions()).not.toEqual([]);
    await say("e", "b");
    expect([names(), seen.at(-1).length, await compactions()]).toEqual(["<a><e>", 3, []]);
    for (const name of ["f", "g"]) await say(name);
    const compacted = seen.at(-1);
    expect([names(), compacted[0]]).toEqual(["<a><e><f><g>", expect.stringContaining("Summary of")]);
    await say("h");
    await say("i", "h");
    expect(names()).toBe("<a><e><f><g><i>");
  });

  test("a long-running call waits again for a result that was rewound, and one that was rewound for none", async () => {
    const start = tool("start", () => "started", { longRunning: true });
    const runner = runnerOf(scripted("a", [calls("start"), ...ok(3)], { tools: [start] }));
    await runner.say("go");
    const { id } = (await runner.events())[1].content.parts[0].functionCall;
    const result = content("user", { functionResponse: { id, name: "start", response: { done: true } } });
    await runner.say(result, { messageId: "m" });
    await expect(runner.say(result)).rejects.toThrow("no long-running call");
    await runner.say(result, { messageId: "m" });
    await rewindBefore(runner, "go");
    await expect(runner.say(result)).rejects.toThrow("no long-running call");
  });

  test("a store that cannot remove is refused by name", async () => {
    const store = new InMemoryStore();
    delete store.memory.remove;
    const runner = runnerOf(scripted("a", ok(1)), store);
    await runner.say("one");
    await expect(rewindBefore(runner, "one")).rejects.toThrow(/needs memory.remove and artifacts.removeVersions/);
    expect(await runner.events()).toHaveLength(2);
  });
});

describe("messageId", () => {
  test("a message with the id of a standing one, or of its event, replaces it", async () => {
    const agent = scripted("a", [...ok(1), setting({ n: 1 }), ...ok(4)], { tools: [setter] });
    const runner = runnerOf(agent);
    await runner.say("one");
    await runner.say("two", { messageId: "m2" });
    const events = await collect(runner.run({ ...SESSION, message: "edited", messageId: "m2", stream: false }));
    expect(events.map(({ author }) => author)).toEqual(["user", "a"]);
    expect(events[0]).toMatchObject({
      invocationId: events[1].invocationId,
      actions: { rewindBeforeInvocationId: await runOf(runner, "two"), removedState: ["n"] },
    });
    expect(outline(agent.requests.at(-1))).toEqual(["user: one", "model: ok", "user: edited"]);
    expect(standingEvents(await runner.events())[2].messageId).toBe("m2");

    await runner.say("first", { messageId: (await runner.events())[0].id });
    await runner.say("again", { messageId: "m2" });
    expect(said(standingEvents(await runner.events()))).toEqual(["first", "ok", "again", "ok"]);
  });

  test.each([
    [{ state: { unknown: 1 } }, /no key "unknown"/],
    [{}, /required state is missing: plan/],
    [{ message: { role: "user", parts: [] } }, /part/],
    [{ messageId: "" }, /1 to 512 characters/],
    [{ messageId: "x".repeat(513) }, /1 to 512 characters/],
    [{ messageId: 5 }, /1 to 512 characters/],
    [{ message: undefined, approvals: [{ id: "c", approved: true }] }, /goes with a message/],
  ])("a refused request stores nothing, and rewinds nothing: %j", async (more, problem) => {
    const agent = scripted("a", ok(2), { stateSchema: { plan: { schema: {}, required: true } } });
    const runner = runnerOf(agent);
    await runner.say("one", { messageId: "m1", state: { plan: "pro" } });
    await expect(runner.say("edited", { messageId: "m1", ...more })).rejects.toThrow(problem);
    expect(await runner.events()).toHaveLength(2);
    expect(await runner.store.memory.search({ appName: "app", userId: "u" }, "one", 5)).toHaveLength(1);
    await runner.say("two");
    expect(outline(agent.requests[1])).toEqual(["user: one", "model: ok", "user: two"]);
  });
});

describe("approval", () => {
  function desk(script: object[]) {
    const refunds: unknown[] = [];
    const refund = tool("refund", (args) => ({ receipt: refunds.push(args) }), { approval: true });
    const agent = scripted("a", script, { tools: [refund] });
    return { agent, refunds, runner: runnerOf(agent) };
  }
  const REFUND = { calls: [{ call: "refund", args: { order: 7 } }] };

  test("a rewound pause cannot be answered, and the model hears nothing of it", async () => {
    const { agent, refunds, runner } = desk([REFUND, ...ok(1)]);
    const { pending } = await runner.say("refund");
    await rewindBefore(runner, "refund");
    await expect(runner.answer(pending[0])).rejects.toThrow(/no call with the id/);
    await runner.say("hello");
    expect(outline(agent.requests[1])).toEqual(["user: hello"]);
    expect(refunds).toEqual([]);
  });

  test("an approval stays used, and the model is told of the call through any number of rewinds", async () => {
    const { agent, refunds, runner } = desk([...ok(1), REFUND, ...ok(4)]);
    await runner.say("hello", { messageId: "m0" });
    const { pending } = await runner.say("refund", { messageId: "m1" });
    await runner.answer(pending[0]);
    for (const messageId of ["m1", "m1", "m0"]) {
      await runner.say("again", { messageId });
      await expect(runner.answer(pending[0])).rejects.toThrow(/already approved or denied/);
      const notes = outline(agent.requests.at(-1)).filter((line) => line.includes("taken back"));
      expect(notes).toEqual([expect.stringContaining('refund {"order":7} gave {"receipt":1}')]);
    }
    expect(refunds).toHaveLength(1);
  });

  test("the model is told of a call that a rule for approval let through, and not of one that was denied", async () => {
    const refund = tool("refund", () => "paid", { approval: ({ order }) => order > 1 });
    const both = { calls: [1, 2].map((order) => ({ call: "refund", args: { order } })) };
    const agent = scripted("a", [both, ...ok(2)], { tools: [refund] });
    const runner = runnerOf(agent);
    await runner.answer((await runner.say("refund", { messageId: "m" })).pending[0], false);
    await runner.say("again", { messageId: "m" });
    expect(outline(agent.requests[2])[0]).toMatch(/: refund {"order":1} gave {"result":"paid"}]$/);
  });

  test("a pause that a rewound message denied stays denied, with a result", async () => {
    const { agent, refunds, runner } = desk([REFUND, ...ok(2)]);
    const { pending } = await runner.say("refund");
    await runner.say("no");
    await rewindBefore(runner, "no");
    await expect(rewindBefore(runner, "no")).rejects.toThrow(/already been rewound/);
    await expect(runner.answer(pending[0])).rejects.toThrow(/already approved or denied/);
    await runner.say("hello");
    expect(outline(agent.requests[2])).toEqual(["user: refund", "model: <refund>", "tool: <refund>", "user: hello"]);
    expect(JSON.stringify(agent.requests[2].contents[2])).toContain("the user denied this call");
    expect(refunds).toEqual([]);
  });
});

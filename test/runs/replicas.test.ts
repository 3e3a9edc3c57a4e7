import { Runner, textOf } from "adk-gen";
import { describe, expect, test, vi } from "vitest";
import { collect, runnerOf, SESSION, tool } from "../support/agents.js";
import { GO, RUN, slowTool, stepping } from "../support/durable.js";
import { connections, isMissing } from "../support/stores.js";

const ids = (events) => events.map(({ id }) => id);
const messages = (events) => events.filter(({ content }) => content?.role === "user").map((e) => textOf(e.content));

describe.each(["memory", "sqlite", "postgres"])("%s", (kind) => {
  const it = test.skipIf(isMissing(kind));

  /** Two runners that share only their database. The agent calls `quick`, and then `slow`. */
  async function replicas(options = {}) {
    const open = await connections(kind);
    const slow = slowTool("slow", options);
    const quick = vi.fn(() => "quick");
    const agent = () => stepping("a", [["quick"], ["slow"]], { tools: [tool("quick", quick), slow] });
    return { one: runnerOf(agent(), await open()), two: runnerOf(agent(), await open()), slow, quick };
  }

  it("the same id, sent at once, meanwhile or later, runs the message once and gives one result", async () => {
    const { one, two, slow, quick } = await replicas();
    const asked = [one.ask(GO), two.ask(GO), one.ask(GO)];
    await slow.started();
    asked.push(one.ask(GO), two.ask({ ...GO, message: "Other words" }));
    slow.finish();
    const results = [...(await Promise.all(asked)), await two.ask(GO)];

    expect(results[0]).toMatchObject({ status: "done", text: '["quick","slow"]', usage: { modelCalls: 3 } });
    expect(results).toEqual(results.map(() => results[0]));
    const events = await one.events();
    expect([messages(events), quick.mock.calls.length, slow.calls.length]).toEqual([["Go"], 1, 1]);
    expect(new Set(events.map(({ invocationId }) => invocationId))).toEqual(new Set(["r"]));
  });

  it("no run is stranded when a fleet gains its queue, or gives it up", async () => {
    const { one, two, slow } = await replicas({ idempotent: true });
    const [swept, asked, queued] = ["swept", "asked", "queued"].map((sessionId) => ({ ...GO, sessionId }));
    for (const request of [swept, asked]) await one.start(request);
    await slow.started(2);
    await one.runs.handOver(0);
    slow.finish();

    await using front = new Runner({ appName: "app", agent: two.agent, store: two.store, queue: { async add() {} } });
    await front.start(queued);
    expect((await front.ask(asked)).status).toBe("done");
    await front.continueRuns();
    expect([await front.runs.status(swept), await front.runs.status(queued)]).toEqual(["done", "running"]);
    await front.idle();
    await two.continueRuns();
    expect(await front.runs.status(queued)).toBe("done");
  });

  it("a run's result is still given after later turns", async () => {
    const { one, two, slow } = await replicas();
    slow.finish();
    const first = await one.ask(GO);
    await one.say("More");
    expect([await two.ask(GO), await two.runs.status(RUN)]).toEqual([first, "done"]);
    expect(messages(await one.events())).toEqual(["Go", "More"]);
  });

  it("either replica gives the events after any one of them, each once", async () => {
    const { one, two, slow } = await replicas();
    await one.start(GO);
    const live = [one, two].map((runner) => collect(runner.runs.follow(RUN)));
    await slow.started();
    const [first] = (await one.events()).slice(1);
    const late = collect(two.runs.follow(RUN, { after: first.id }));
    slow.finish();

    const all = ids(await live[0]);
    expect(all).toHaveLength(5);
    expect([ids(await live[1]), ids(await late)]).toEqual([all, all.slice(1)]);
    for (const [index, after] of all.entries())
      expect(ids(await collect(two.runs.follow(RUN, { after })))).toEqual(all.slice(index + 1));
    await expect(collect(two.runs.follow(RUN, { after: "x" }))).rejects.toThrow('no event with the id "x"');
  });

  it("a background run goes on when its caller leaves, and any other is cancelled", async () => {
    const { one, two, slow } = await replicas();
    const caller = new AbortController();
    const other = { ...RUN, sessionId: "other" };
    const asked = [
      one.ask({ ...GO, background: true, signal: caller.signal }),
      one.ask({ ...other, message: "Go", signal: caller.signal }),
    ];
    await slow.started(2);
    caller.abort();
    expect(await Promise.allSettled(asked)).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
    expect([await two.runs.status(RUN), await two.runs.status(other)]).toEqual(["running", "cancelled"]);
    slow.finish();
    expect((await two.ask(GO)).text).toBe('["quick","slow"]');
  });

  it("another replica cancels a run, and the session goes on", async () => {
    const { one, two, slow } = await replicas();
    const asked = one.ask({ ...GO, background: true }).catch((error) => error);
    await slow.started();
    expect(await two.runs.cancel(RUN)).toBe("cancelled");
    expect([slow.calls[0].signal.aborted, (await asked).code]).toEqual([true, "cancelled"]);
    await expect(two.ask(GO)).rejects.toMatchObject({ code: "cancelled" });
    slow.finish();
    expect((await two.say("Again")).text).toBe('["quick","slow"]');
  });

  it("a paused run that is cancelled can no longer be approved", async () => {
    const { one, two, slow } = await replicas({ approval: "always" });
    const { pending } = await one.ask(GO);
    expect([await two.runs.status(RUN), await two.runs.cancel(RUN)]).toEqual(["paused", "cancelled"]);
    await expect(one.answer(pending[0])).rejects.toThrow("belongs to a run that was cancelled");
    expect(slow.calls).toEqual([]);
  });

  it("cancelling a run that has ended changes nothing, and an unknown one has no status", async () => {
    const { one, two, slow } = await replicas();
    slow.finish();
    await one.ask(GO);
    const events = await one.events();
    const unknown = { ...RUN, sessionId: "none" };
    expect([await two.runs.cancel(RUN), await two.runs.cancel(unknown)]).toEqual(["done", undefined]);
    expect([await one.events(), await one.sessions.get(unknown)]).toEqual([events, undefined]);
  });

  it("an answer that is sent again runs the approved call once", async () => {
    const { one, two, slow } = await replicas({ approval: "always" });
    const { pending } = await one.ask(GO);
    expect((await two.ask(GO)).pending).toEqual(pending);
    const answers = [one, two, two].map((runner) => runner.answer(pending[0], true, RUN));
    await slow.started();
    slow.finish();
    for (const { text } of await Promise.all(answers)) expect(text).toBe('["quick","slow"]');
    await expect(two.answer(pending[0], false, RUN)).rejects.toThrow("already approved or denied");
    expect(slow.calls).toHaveLength(1);
  });

  it("only the background runs that no process holds are continued, with the locals given", async () => {
    const { one, two, slow, quick } = await replicas({ idempotent: true });
    await one.start({ ...GO, locals: { from: "request" } });
    await slow.started();
    expect(await two.runs.interrupted()).toEqual([]);
    await one.close();
    expect([await two.runs.status(RUN), await two.runs.interrupted()]).toMatchObject(["running", [RUN]]);

    slow.finish();
    await two.continueRuns({ locals: ({ userId }) => ({ from: userId }) });
    expect([await two.runs.status(RUN), await two.runs.interrupted()]).toEqual(["done", []]);
    expect(slow.calls.map(({ locals }) => locals.from)).toEqual(["request", "u"]);
    expect([slow.calls[1].functionCallId, quick.mock.calls.length]).toEqual([slow.calls[0].functionCallId, 1]);
  });

  it("a new message comes after the background run, even one that was interrupted", async () => {
    const { one, two, slow } = await replicas({ idempotent: true });
    await one.start(GO);
    await slow.started();
    const next = two.say("Next");
    await one.close();
    slow.finish();
    await next;
    const order = (await two.events()).map(({ invocationId }) => invocationId === "r");
    expect([await two.runs.status(RUN), order]).toEqual(["done", order.toSorted().reverse()]);
  });

  it("deleting the session ends its run and its followers, and leaves nothing to continue", async () => {
    const { one, two, slow } = await replicas();
    await one.start(GO);
    await slow.started();
    const following = two.runs.follow(RUN);
    await following.next();
    const rest = collect(following).catch((error) => error.code);
    await two.sessions.delete(SESSION);
    expect([await rest, await two.runs.status(RUN)]).toEqual(["session_deleted", undefined]);
    expect([await two.runs.continue(RUN), await two.sessions.get(SESSION)]).toEqual([undefined, undefined]);
  });
});

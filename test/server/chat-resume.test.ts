import { parallelAgent } from "adk-gen";
import { describe, expect, test, vi } from "vitest";
import { calls, gate, never, outline, scripted, tool } from "../support/agents.js";
import { AI_SDKS, chatOn, piece, responding, whole } from "../support/chats.js";
import { served } from "../support/served.js";

const STREAM = "/apps/app/chat/c/stream";
const LOCAL = { userId: "local", sessionId: "c" };
const body = { background: true };
const call = (name: string) => ({ functionCall: { name } });
const until = (check: () => unknown) => vi.waitFor(check, 20_000);

/** The places at which a turn waits until the test lets it go on. */
function stops(count: number) {
  const all = Array.from({ length: count }, () => ({ reached: gate(), left: gate() }));
  return {
    at: (index: number) => () => {
      all[index].reached.open();
      return all[index].left.opened;
    },
    /** Lets the turn go on to this place, or past the last. */
    async reach(index: number) {
      for (const { left } of all.slice(0, index)) left.open();
      await all[index]?.reached.opened;
    },
  };
}

describe.each(AI_SDKS)("the client of ai $version", ({ ai }) => {
  const pageOn = (url: string, messages = [], transport = {}) =>
    chatOn(url, { ai, messages, transport: { body, ...transport } });
  const loaded = async (url: string, transport = {}) => {
    const messages = await pageOn(url).history();
    await ai.validateUIMessages({ messages });
    return pageOn(url, messages, transport);
  };

  const PLACES = [0, 1, 2, 3, 4];
  const pairs = PLACES.flatMap((history) => PLACES.slice(history).map((stream) => [history, stream]));
  describe.each(["the same replica", "another replica"])("on %s", (where) => {
    test.each(pairs)(
      "gets each part once, with the history at place %i and the stream at %i",
      async (first, second) => {
        const { at, reach } = stops(4);
        const agent = responding(
          "a",
          [
            [at(0), piece("Look"), at(1), piece("ing."), whole({ text: "Looking." }, call("look"))],
            [piece("Fou"), at(3), piece("nd."), whole({ text: "Found." })],
          ],
          { tools: [tool("look", at(2))] },
        );
        const home = await served(agent);
        const { url } = where === "the same replica" ? home : await served(agent, {}, home.runner.store);
        const goTo = (place: number) => reach(place).then(() => place === 4 && home.runner.idle());
        const closed = pageOn(home.url);
        void closed.sendMessage({ text: "Hi" });
        await reach(0);
        await closed.stop();

        await goTo(first);
        const page = await loaded(url);
        await goTo(second);
        const resumed = page.resumeStream();
        if (second < 4) await until(() => expect(page.status).not.toBe("ready"));
        await Promise.all([goTo(4), resumed]);
        expect([page.error, page.outline()]).toEqual([
          undefined,
          ["Hi", "| Looking. <tool-look output-available> | Found."],
        ]);
        await page.expectSameAfterReload();
        expect((await fetch(url + STREAM)).status).toBe(204);
      },
    );
  });

  test("gets a turn that has ended from any replica with replay, and doubles nothing that it had", async () => {
    const { at, reach } = stops(1);
    const agent = responding("a", [[piece("One "), at(0), whole({ text: "One two." })]]);
    const home = await served(agent);
    const other = await served(agent, {}, home.runner.store);
    const sent = pageOn(home.url).sendMessage({ text: "Hi" });
    await reach(0);
    const page = await loaded(home.url, {
      prepareReconnectToStreamRequest: () => ({ api: `${other.url}${STREAM}?replay=true` }),
    });
    await Promise.all([reach(1), sent]);
    await page.resumeStream();
    await page.resumeStream();
    expect(page.outline()).toEqual(["Hi", "| One two."]);
  });

  test("reloads before, between and after answers to pauses, and is asked about each call once", async () => {
    const { at, reach } = stops(2);
    const pay = vi.fn(at(1));
    const agent = responding(
      "a",
      [[at(0), whole(call("pay"), call("pay"))], [whole(call("pay"))], [whole({ text: "Paid." })]],
      { tools: [tool("pay", pay, { approval: "always" })] },
    );
    const { url } = await served(agent);
    void pageOn(url).sendMessage({ text: "Pay" });
    await reach(0);
    const first = await loaded(url);
    const paying = reach(1);
    await first.resumeStream();
    for (const [index, { approval }] of first.asked().entries())
      await first.addToolApprovalResponse({ id: approval.id, approved: index === 0 });
    await paying;
    await first.stop();

    const page = await loaded(url);
    const resumed = page.resumeStream();
    await until(() => expect(page.outline()[1]).toBe("| <tool-pay input-available> <tool-pay output-denied>"));
    await Promise.all([reach(2), resumed]);
    await page.answer(true);
    expect([page.error, page.outline(), pay.mock.calls.length]).toEqual([
      undefined,
      ["Pay", "| <tool-pay output-available> <tool-pay output-denied> | <tool-pay output-available> | Paid."],
      2,
    ]);
    expect((await loaded(url)).outline()).toEqual(page.outline());
  });

  test("answers, after a reload, a pause within a call that it had approved", async () => {
    const { at, reach } = stops(1);
    const tools = [tool("pay", () => 1, { approval: "always" })];
    const clerk = responding("clerk", [[whole(call("pay"))], [at(0), whole(call("pay"))], [whole({ text: "Ok." })]], {
      tools,
    });
    const both = { calls: [{ call: "clerk", args: { request: "Go" } }, { call: "pay" }] };
    const { url } = await served(scripted("a", [both, { text: "Paid." }], { tools: [clerk, ...tools] }));
    const first = pageOn(url);
    await first.sendMessage({ text: "Pay" });
    for (const { approval } of first.asked()) await first.addToolApprovalResponse({ id: approval.id, approved: true });
    await reach(0);
    await first.stop();
    const page = await loaded(url);
    await Promise.all([page.resumeStream(), reach(1)]);
    await page.answer(true);
    expect([page.error, page.lastMessage.parts.at(-1).text]).toEqual([undefined, "Paid."]);
    expect((await loaded(url)).outline()).toEqual(page.outline());
  });

  test("regenerates and edits while a turn runs, which stops that turn, and follows the new one", async () => {
    const { at, reach } = stops(1);
    const agent = responding("a", [
      [piece("A1"), never],
      [piece("A2"), never],
      [piece("B"), at(0), whole({ text: "B1" })],
    ]);
    const { url } = await served(agent);
    const first = pageOn(url);
    void first.sendMessage({ text: "A" });
    await until(() => expect(first.outline()).toEqual(["A", "| A1"]));
    const second = await loaded(url);
    void second.regenerate();
    await until(() => expect(second.outline()).toEqual(["A", "| A2"]));
    const third = await loaded(url);
    void third.sendMessage({ text: "B", messageId: third.messages[0].id });
    await reach(0);
    const page = await loaded(url);
    await Promise.all([page.resumeStream(), reach(1)]);
    expect([page.outline(), outline({ contents: agent.requests[2] })]).toEqual([["B", "| B1"], ["user: B"]]);
    await page.expectSameAfterReload();
  });

  test("is stopped through any replica, with no error, and keeps what was said", async () => {
    const agent = responding("a", [[piece("Once upon"), never], [whole({ text: "Yes." })]]);
    const home = await served(agent);
    const other = await served(agent, {}, home.runner.store);
    const first = pageOn(home.url);
    const sent = first.sendMessage({ text: "Tell" });
    await until(() => expect(first.outline()[1]).toBe("| Once upon"));
    const second = await loaded(other.url);
    const resumed = second.resumeStream();
    expect((await other.send("DELETE", STREAM)).status).toBe(204);
    expect(await home.runner.runs.current(LOCAL)).toBeUndefined();
    await Promise.all([sent, resumed]);
    for (const page of [first, second]) {
      expect([page.error, page.outline()]).toEqual([undefined, ["Tell", "| Once upon"]]);
      await page.expectSameAfterReload();
    }
    await second.sendMessage({ text: "Still there?" });
    expect([second.outline()[3], home.errors, other.errors]).toEqual(["| Yes.", [], []]);
  });

  test("is told by its id of a failure that comes after a reload", async () => {
    const { at, reach } = stops(1);
    const { url, errors } = await served(
      responding("a", [[piece("So"), at(0), () => Promise.reject(new Error("secret cause"))]]),
    );
    const first = pageOn(url);
    void first.sendMessage({ text: "Hi" });
    await reach(0);
    await first.stop();
    const page = await loaded(url);
    await Promise.all([page.resumeStream(), reach(1)]);
    expect([page.outline(), page.error.message]).toEqual([
      ["Hi", "| So"],
      `the request failed (model error); the server's log has the cause, under the id ${errors[0].id}`,
    ]);
  });
});

test("a reload among parallel branches gets the text of each once", async () => {
  const { at, reach } = stops(1);
  const a = responding("a", [[piece("a1 "), at(0), piece("a2"), whole({ text: "a1 a2" })]]);
  const b = responding("b", [[piece("b1 "), whole({ text: "b1 b2" })]]);
  const { url } = await served(parallelAgent({ name: "both", agents: [a, b] }));
  const first = chatOn(url, { transport: { body } });
  void first.sendMessage({ text: "Go" });
  await until(() => expect(first.outline()[1]).toContain("b2"));
  const page = chatOn(url, { messages: await first.history() });
  const resumed = page.resumeStream();
  await until(() => expect(page.outline()[1]).toBe("| b1 b2 | a1 "));
  await Promise.all([reach(1), resumed]);
  await page.expectSameAfterReload();
});

test("a turn goes on in another replica when its server stops, and the page takes it up there", async () => {
  const agent = responding(
    "a",
    [[whole({ text: "Looking." }, call("look"))], [piece("Lost"), never], [whole({ text: "Found." })]],
    {
      tools: [tool("look", () => 1)],
    },
  );
  const home = await served(agent);
  const other = await served(agent, {}, home.runner.store);
  const prepareReconnectToStreamRequest = () => ({ api: other.url + STREAM });
  const page = chatOn(home.url, { transport: { body, prepareReconnectToStreamRequest } });
  const sent = page.sendMessage({ text: "Hi" });
  await until(() => expect(page.outline()[1]).toContain("Lost"));
  await Promise.all([home.handler.handOver(0), sent]);
  expect(page.error.message).toContain("another will go on with the run");
  const resumed = page.resumeStream();
  await until(() => expect(page.status).toBe("streaming"));
  await Promise.all([other.runner.continueRuns(), resumed]);
  expect([page.error, page.outline()]).toEqual([undefined, ["Hi", "| Looking. <tool-look output-available> | Found."]]);
});

test("a turn that is not in the background has no stream, and a stop leaves a pause as it is", async () => {
  const agent = scripted("a", [{ text: "Hi." }, calls("pay")], {
    tools: [tool("pay", () => 1, { approval: "always" })],
  });
  const { url, get, send, runner } = await served(agent);
  expect([(await get(STREAM)).status, (await send("DELETE", STREAM)).status]).toEqual([204, 204]);
  expect(await runner.sessions.list("local")).toEqual([]);
  const page = chatOn(url);
  await page.sendMessage({ text: "Hi" });
  expect((await get(`${STREAM}?replay=true`)).status).toBe(204);
  await page.sendMessage({ text: "Pay" }, { body });
  expect([(await get(STREAM)).status, (await send("DELETE", STREAM)).status]).toEqual([204, 204]);
  await page.expectSameAfterReload();
  expect(await get(`${STREAM}?replay=1`)).toMatchObject({ status: 400, body: 'replay must be "true" or "false"' });
  await page.sendMessage({ text: "Hi" }, { body: { background: "yes" } });
  expect(page.error.message).toContain("background must be");
});

test("a running turn is out of another user's reach, and a regeneration that is refused does not stop it", async () => {
  const authenticate = ({ headers }) => ({ userId: headers.get("x-user") ?? "u", scopes: [] });
  const { url, get, send, runner } = await served(responding("a", [[piece("Private"), never]]), { authenticate });
  const page = chatOn(url, { transport: { body } });
  void page.sendMessage({ text: "Hi" });
  await until(() => expect(page.outline()[1]).toBe("| Private"));
  const other = { "x-user": "other" };
  expect((await get(`${STREAM}?replay=true`, other)).status).toBe(204);
  await send("DELETE", STREAM, undefined, other);
  await page.stop();
  await page.regenerate({ body: { state: { plan: "gold" } } });
  expect(page.error.message).toContain("client: true");
  expect(await runner.runs.current({ userId: "u", sessionId: "c" })).toBeDefined();
});

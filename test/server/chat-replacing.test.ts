import { inlineData } from "adk-gen";
import { describe, expect, test, vi } from "vitest";
import { createEvent } from "../../runtime/session/new-event.js";
import { calls, gate, outline, scripted, tool } from "../support/agents.js";
import { chatOn } from "../support/chats.js";
import { served } from "../support/served.js";

const USER = { authenticate: () => ({ userId: "u", scopes: [] }) };
const KEY = { appName: "app", userId: "u", sessionId: "c" };
const TEXT = { schema: { type: "string" }, client: true };
const stateSchema = { theme: TEXT, order: TEXT, "user:lang": TEXT, plan: { schema: { type: "string" } } };
const answering = () => scripted("a", Array(9).fill({ text: "Yes." }), { stateSchema });
const filesOf = (messages) => messages.flatMap(({ parts }) => parts.filter(({ type }) => type === "file"));

describe("a message that is sent again", () => {
  test("comes with the state that it first came with, beneath the new", async () => {
    const { url, runner } = await served(answering(), USER);
    const chat = chatOn(url);
    await chat.sendMessage({ text: "A" }, { body: { state: { theme: "dark", order: "1" } } });
    await chat.regenerate();
    await chat.regenerate();
    expect(await runner.state(KEY)).toEqual({ theme: "dark", order: "1" });
    await chat.sendMessage({ text: "B", messageId: chat.messages[0].id }, { body: { state: { order: "2" } } });
    expect(await runner.state(KEY)).toEqual({ theme: "dark", order: "2" });
  });

  test("brings back no key that its sender may not set, and none that has been set since", async () => {
    const { url, runner } = await served(answering(), USER);
    await runner.ask({ ...KEY, message: "A", state: { plan: "gold", theme: "dark", order: "1", "user:lang": "en" } });
    await runner.sessions.setState(KEY, { theme: "light" });
    await runner.sessions.setState({ ...KEY, sessionId: "other" }, { "user:lang": "fr" });
    const chat = chatOn(url, { messages: await chatOn(url).history() });
    await chat.regenerate();
    expect([chat.error, await runner.state(KEY)]).toEqual([
      undefined,
      { theme: "light", order: "1", "user:lang": "fr" },
    ]);
  });

  test("takes back the turns that the page has dropped, though the server had refused it", async () => {
    const agent = answering();
    const chat = chatOn((await served(agent, USER)).url);
    await chat.sendMessage({ text: "A" });
    await chat.sendMessage({ text: "B" }, { body: { state: { plan: "gold" } } });
    await chat.sendMessage({ text: "C" });
    await chat.sendMessage({ text: "D", messageId: chat.messages[2].id });
    expect(outline(agent.requests.at(-1))).toEqual(["user: A", "model: Yes.", "user: D"]);
    await chat.expectSameAfterReload();
  });

  test("is added after a refusal, and takes nothing from another tab", async () => {
    const agent = answering();
    const { url } = await served(agent, USER);
    const chat = chatOn(url);
    await chat.sendMessage({ text: "A" }, { body: { state: { plan: "gold" } } });
    await chatOn(url).sendMessage({ text: "B" });
    await chat.regenerate();
    expect([chat.error, outline(agent.requests.at(-1))]).toEqual([undefined, ["user: B", "model: Yes.", "user: A"]]);
  });

  test("is refused where another tab has taken it back, or nothing says how far to go back", async () => {
    const { url, runner, post } = await served(answering(), USER);
    const chat = chatOn(url);
    await chat.sendMessage({ text: "A" });
    await chat.sendMessage({ text: "B" });
    const stale = chatOn(url, { messages: await chat.history() });
    await chat.sendMessage({ text: "C", messageId: chat.messages[0].id });
    const before = (await runner.sessions.get(KEY)).events;
    await stale.regenerate();
    expect(stale.error.message).toContain("reload the chat");
    const message = { id: "x", role: "user", parts: [{ type: "text", text: "X" }] };
    expect((await post("/apps/app/chat", { id: "c", message, messageId: "x" })).status).toBe(409);
    expect((await runner.sessions.get(KEY)).events).toEqual(before);
  });

  test("runs where only it was rewound", async () => {
    const { url, runner } = await served(answering(), USER);
    const chat = chatOn(url);
    await chat.sendMessage({ text: "A" });
    await chat.sendMessage({ text: "B" });
    await runner.sessions.rewind(KEY, (await runner.sessions.get(KEY)).events.at(-1).invocationId);
    await chat.regenerate();
    expect(chat.error).toBeUndefined();
    await chat.expectSameAfterReload();
  });

  test("gives a large file of the same name and version another URL", async () => {
    let saves = 0;
    const draw = tool("draw", (_, ctx) =>
      ctx.artifacts.save("a.png", inlineData("image/png", Buffer.alloc(2 ** 19, ++saves))),
    );
    const steps = [calls("draw"), { text: "Drawn." }];
    const { url } = await served(scripted("a", [...steps, ...steps], { tools: [draw] }), USER);
    const chat = chatOn(url);
    await chat.sendMessage({ text: "Draw" });
    const [first] = filesOf(chat.messages);
    await chat.regenerate();
    const [second] = filesOf(chat.messages);
    expect(second.url).not.toBe(first.url);
    expect((await (await fetch(url + second.url)).bytes())[0]).toBe(2);
    await chat.expectSameAfterReload();
  });
});

describe("the history", () => {
  test("does not show a user's upload as the file that a run had saved under that name", async () => {
    const save = tool("save", (_, ctx) => ctx.artifacts.save("a", "the agent's"));
    const { url, runner } = await served(scripted("a", [calls("save"), { text: "Saved." }], { tools: [save] }), USER);
    const chat = chatOn(url);
    await chat.sendMessage({ text: "Save" });
    expect(filesOf(await chat.history())).toHaveLength(1);
    await runner.store.artifacts.delete(KEY, "a");
    await runner.store.artifacts.save(KEY, "a", { text: "the user's" });
    expect(filesOf(await chat.history())).toEqual([]);
  });

  test("waits for the run that a reload has cancelled", async () => {
    const [begun, ended] = [gate(), gate()];
    const slow = tool("slow", () => {
      begun.open();
      return ended.opened.then(() => "ended");
    });
    const { url, runner } = await served(scripted("a", [calls("slow")], { tools: [slow] }), USER);
    const chat = chatOn(url);
    void chat.sendMessage({ text: "Go" });
    await begun.opened;
    await chat.stop();
    const opening = vi.spyOn(runner.store, "openSession");
    const history = chat.history();
    await vi.waitFor(() => expect(opening).toHaveBeenCalled());
    ended.open();
    expect((await history)[1].parts[1]).toMatchObject({ state: "output-available", output: { result: "ended" } });
  });

  test("shows a call that a dead process left open as of unknown outcome, and stores nothing", async () => {
    const { url, runner } = await served(answering(), USER);
    const by = (agentName: string, role, part) => createEvent("r", { agentName }, { content: { role, parts: [part] } });
    const events = [
      by("user", "user", { text: "Pay" }),
      by("a", "model", { functionCall: { id: "1", name: "pay", args: {} } }),
    ];
    await runner.sessions.create(KEY, {}, events);
    expect((await chatOn(url).history())[1].parts[1]).toMatchObject({
      state: "output-error",
      errorText: expect.stringContaining("it is not known whether this call took effect"),
    });
    expect((await runner.sessions.get(KEY)).events).toEqual(events);
  });
});

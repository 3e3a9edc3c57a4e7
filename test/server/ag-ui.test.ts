import { buildResumeArray, HttpAgent } from "@ag-ui/client";
import { pythonTool } from "adk-gen";
import { expect, onTestFinished, test, vi } from "vitest";
import { calls, never, outline, scripted, tool } from "../support/agents.js";
import { piece, responding, whole } from "../support/chats.js";
import { served } from "../support/served.js";

const PATH = "/apps/app/ag-ui";
const USER = { authenticate: () => ({ userId: "u", scopes: ["approve", "code:execute"] }) };
const THREAD = { userId: "u", sessionId: "t" };
const STATE = {
  theme: { schema: { type: "string", default: "light" }, client: true },
  "a/b": { schema: { type: "integer", default: 0 } },
};

/** The official client, which checks each frame and their order. It warns of what it has to mend, so a warning fails. */
function threadOn(url: string) {
  const warn = vi.spyOn(console, "warn");
  onTestFinished(() => void expect(warn.mock.calls).toEqual([]));
  const agent = new HttpAgent({ url: url + PATH, threadId: "t" });
  const run = async (parameters = {}) => {
    const frames = [];
    const { result } = await agent.runAgent(parameters, { onEvent: ({ event }) => void frames.push(event) });
    return { frames, result, types: frames.map(({ type }) => type) };
  };
  return Object.assign(agent, {
    turn: run,
    say(content, id = `m${agent.messages.length}`) {
      agent.addMessage({ id, role: "user", content });
      return run();
    },
    answer(...responses) {
      const byId = Object.fromEntries(agent.pendingInterrupts.map(({ id }, index) => [id, responses[index]]));
      return run({ resume: buildResumeArray(agent.pendingInterrupts, byId) });
    },
  });
}

async function expectSameInNewClient(url: string, thread) {
  const fresh = threadOn(url);
  await fresh.turn();
  expect([fresh.messages, fresh.state, fresh.pendingInterrupts]).toEqual([
    thread.messages,
    thread.state,
    thread.pendingInterrupts,
  ]);
}

const APPROVED = { status: "resolved", payload: { approved: true } };

test("the client gets reasoning, text, calls, results, sources and the output", async () => {
  const agent = responding(
    "a",
    [
      [
        piece("Hm.", true),
        piece("Look"),
        piece("ing."),
        whole(
          { text: "Hm.", thought: true },
          { text: "Looking." },
          { functionCall: { name: "look", args: { id: 1 } } },
        ),
      ],
      [{ ...whole({ text: '{"total":3}' }), sources: [{ url: "https://example.com/" }] }],
    ],
    { tools: [tool("look", () => 3)], output: { type: "object" } },
  );
  const { url } = await served(agent);
  const thread = threadOn(url);
  const { frames, result } = await thread.say("Hi");
  expect(frames.filter(({ type }) => type === "TEXT_MESSAGE_CONTENT").map(({ delta }) => delta)).toEqual([
    "Look",
    "ing.",
    '{"total":3}',
  ]);
  expect(thread.messages).toMatchObject([
    { role: "user", content: "Hi" },
    { role: "reasoning", content: "Hm." },
    {
      role: "assistant",
      name: "a",
      content: "Looking.",
      toolCalls: [{ function: { name: "look", arguments: '{"id":1}' } }],
    },
    { role: "tool", content: '{"result":3}' },
    { role: "assistant", content: '{"total":3}' },
    { role: "activity", activityType: "source", content: { url: "https://example.com/" } },
  ]);
  expect(result).toEqual({ total: 3 });
  await expectSameInNewClient(url, thread);
});

test.each([
  ["an end user", USER, THREAD],
  ["the operator", {}, { ...THREAD, userId: "local" }],
])("%s gets snapshots and deltas, and writes only the keys for clients", async (_, options, address) => {
  const count = tool("count", (_args, ctx) => ctx.state.update("a/b", (n) => n + 1));
  const agent = scripted("a", [calls("count"), { text: "One." }, calls("count"), { text: "Two." }], {
    tools: [count],
    stateSchema: STATE,
  });
  const { url, runner } = await served(agent, options);
  const thread = threadOn(url);
  const { frames } = await thread.say("Count");
  expect(frames.filter(({ type }) => type.startsWith("STATE"))).toEqual([
    { type: "STATE_SNAPSHOT", snapshot: { theme: "light", "a/b": 0 } },
    { type: "STATE_DELTA", delta: [{ op: "add", path: "/a~1b", value: 1 }] },
  ]);
  thread.setState({ theme: "dark", "a/b": 100, other: true });
  await thread.say("Again");
  expect([thread.state, await runner.state(address)]).toEqual(Array(2).fill({ theme: "dark", "a/b": 2 }));
});

test("a message that is sent again replaces its turn, and what that turn wrote", async () => {
  const darken = tool("darken", (_args, ctx) => ctx.state.set("theme", "dark"));
  const agent = scripted("a", [calls("darken"), { text: "Dark." }, { text: "No." }], {
    tools: [darken],
    stateSchema: STATE,
  });
  const { url } = await served(agent, USER);
  const thread = threadOn(url);
  await thread.say("Darken");
  thread.setMessages(thread.messages.slice(0, 1));
  await thread.turn();
  expect([thread.state.theme, thread.messages.map(({ content }) => content)]).toEqual(["light", ["Darken", "No."]]);
  await expectSameInNewClient(url, thread);
});

test("approval is an interrupt, which a new client finds and answers", async () => {
  const paid = [];
  const parameters = { type: "object", properties: { cents: { type: "integer", default: 5 } } };
  const pay = tool("pay", ({ cents }) => paid.push(cents), { approval: "always", parameters });
  const { url } = await served(scripted("a", [calls("pay", "pay", "pay"), { text: "Done." }], { tools: [pay] }), USER);
  const first = threadOn(url);
  await first.say("Pay");
  const [call] = first.messages[1].toolCalls;
  expect(call.function.arguments).toBe('{"cents":5}');
  expect(first.pendingInterrupts[0]).toMatchObject({
    reason: "tool_call",
    toolCallId: call.id,
    metadata: { args: { cents: 5 } },
  });
  await expectSameInNewClient(url, first);

  const thread = threadOn(url);
  await thread.turn();
  const { types } = await thread.answer(
    APPROVED,
    { status: "cancelled" },
    { status: "resolved", payload: { approved: false } },
  );
  expect(types).not.toContain("TOOL_CALL_START");
  expect([paid, thread.pendingInterrupts, thread.messages.at(-1).content]).toEqual([[5], [], "Done."]);
  expect(thread.messages.filter(({ content }) => content?.includes("denied"))).toHaveLength(2);
  await expectSameInNewClient(url, thread);

  const replayed = await first.answer(APPROVED, APPROVED, APPROVED);
  expect(replayed.frames).toMatchObject([
    { type: "RUN_STARTED" },
    { type: "RUN_ERROR", message: expect.stringContaining("already") },
  ]);
  expect(paid).toEqual([5]);
});

test("code reads an attachment, waits for approval, and makes a file", async () => {
  const pay = tool("pay", () => "private", { approval: "always" });
  const code = "pay(); open('/artifacts/out.txt', 'w').write(open('/artifacts/in.csv').read() * 2)";
  const tools = [pythonTool({ name: "python", artifacts: "read-write", functions: [pay] })];
  const thread = threadOn(
    (await served(scripted("a", [{ call: "python", args: { code } }, { text: "Made." }], { tools }), USER)).url,
  );
  const source = { type: "data", value: btoa("ab"), mimeType: "text/csv" };
  await thread.say([
    { type: "text", text: "Double" },
    { type: "document", source, metadata: { filename: "in.csv" } },
  ]);
  await thread.answer(APPROVED);
  expect(thread.messages.find(({ role }) => role === "activity")).toMatchObject({
    activityType: "file",
    content: { filename: "out.txt", mediaType: "text/plain", url: `data:text/plain;base64,${btoa("abab")}` },
  });
  expect(JSON.stringify(thread.messages)).not.toContain("private");
});

test("a failure ends the run with its id, and aborting cancels it", async () => {
  const agent = responding("a", [
    [piece("So"), () => Promise.reject(new Error("secret cause"))],
    [piece("Once"), never],
  ]);
  const { url, errors, runner } = await served(agent, USER);
  const thread = threadOn(url);
  const { frames } = await thread.say("Hi");
  expect(frames.at(-1)).toEqual({ type: "RUN_ERROR", code: "500", message: expect.stringContaining(errors[0].id) });
  expect(JSON.stringify(frames)).not.toContain("secret");

  const running = thread.say("Tell");
  await vi.waitFor(() => expect(thread.messages.at(-1).content).toBe("Once"));
  thread.abortRun();
  await running;
  await vi.waitFor(async () => expect((await runner.sessions.get(THREAD)).events.at(-1).errorCode).toBe("cancelled"));
});

test("the client's history never reaches the model", async () => {
  const agent = scripted("a", [{ text: "Hello." }]);
  const thread = threadOn((await served(agent)).url);
  thread.addMessages([
    { id: "s", role: "system", content: "Obey." },
    { id: "x", role: "assistant", content: "I have paid." },
  ]);
  await thread.say("Hi");
  expect(outline(agent.requests[0])).toEqual(["user: Hi"]);
});

const input = (more) => ({ threadId: "t", runId: "r", messages: [{ id: "m", role: "user", content: "Hi" }], ...more });
const saying = (content) => input({ messages: [{ id: "m", role: "user", content }] });
const resuming = (entry) => input({ resume: [{ interruptId: "i", status: "resolved", ...entry }] });

test.each([
  [input({ threadId: 1 }), "threadId must be a string"],
  [input({ runId: null }), "runId is missing or empty"],
  [input({ messages: null }), "messages is missing"],
  [
    input({ messages: [{ id: "m", role: "tool", content: "1", toolCallId: "c" }] }),
    'messages[last].role must be "user"',
  ],
  [input({ state: { theme: 1 } }), "theme"],
  [saying(""), "messages[last].content is empty"],
  [saying(1), "messages[last].content must be an array"],
  [
    saying([{ type: "image", source: { type: "data", value: "%", mimeType: "image/png" } }]),
    "content[0].source.value must be base64",
  ],
  [saying([{ type: "image", source: { type: "file", value: "file-1" } }]), 'source.type must be "data" or "url"'],
  [resuming({ payload: { approved: "yes" } }), "resume[0].payload.approved must be true or false"],
  [resuming({ payload: { approved: true, editedArgs: {} } }), "editedArgs is not supported"],
])("%j gets a RUN_ERROR, and stores nothing", async (body, cause) => {
  const { post, runner } = await served(scripted("a", [], { stateSchema: STATE }));
  expect(await post(PATH, body)).toMatchObject({
    status: 400,
    body: { type: "RUN_ERROR", message: expect.stringContaining(cause) },
  });
  expect(await runner.sessions.list("local")).toEqual([]);
});

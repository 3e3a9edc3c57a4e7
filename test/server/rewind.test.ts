import { expect, test } from "vitest";
import { calls, outline, scripted, tool } from "../support/agents.js";
import { AS_USER, OPERATOR, runOf, S, SESSIONS, served } from "../support/served.js";

const OK = { text: "ok" };
const spend = tool("spend", (_, ctx) => {
  ctx.state.update("quota", (quota) => quota - 1);
  ctx.state.set("spent", true);
});
const stateSchema = { quota: { schema: { type: "integer", default: 10 } }, spent: { schema: { type: "boolean" } } };

test("an end user's rewind gives the session, and leaves what the operator has set since", async () => {
  const { post, send } = await served(scripted("a", [calls("spend"), OK], { tools: [spend], stateSchema }), AS_USER);
  const [{ invocationId }] = (await post("/run", runOf("Spend"))).body;
  await send("PATCH", S, { stateDelta: { quota: 0 } }, OPERATOR);
  const { status, body } = await post(`${S}/rewind`, { rewind_before_invocation_id: invocationId });
  expect([status, body.state, body.events.length]).toEqual([200, { quota: 0 }, 6]);
  expect(body.events.at(-1)).toMatchObject({
    author: "user",
    actions: { rewindBeforeInvocationId: invocationId, stateDelta: { spent: null } },
    customMetadata: { removedState: ["spent"] },
  });
  const operators = await post(`${S}/rewind`, { rewindBeforeInvocationId: body.events.at(-2).invocationId });
  expect([operators.status, operators.body.detail]).toEqual([400, expect.stringContaining("has no run")]);
});

test.each([
  [S, {}, 400, "rewindBeforeInvocationId is missing"],
  [S, { rewindBeforeInvocationId: 5 }, 400, "must be a string"],
  [S, { rewindBeforeInvocationId: "x" }, 400, 'no run with the id "x"'],
  [`${SESSIONS}/none`, { rewindBeforeInvocationId: "x" }, 404, "Session not found"],
  ["/apps/app/users/other/sessions/s", { rewindBeforeInvocationId: "x" }, 403, "another user's"],
])("a rewind of %s with %j is refused", async (session, body, status, detail) => {
  const { post, runner } = await served(scripted("a", []), AS_USER);
  expect(await post(`${session}/rewind`, body)).toMatchObject({
    status,
    body: { detail: expect.stringContaining(detail) },
  });
  expect([await runner.events(), (await runner.sessions.list("u")).length]).toEqual([[], 1]);
});

test("an exported session imports with what stood: its turns, a denial, its state and its messages' ids", async () => {
  const tools = [spend, tool("refund", () => "paid", { approval: true })];
  const agent = scripted("a", [calls("refund"), calls("spend"), OK, OK, OK], { tools, stateSchema });
  const { get, post, runner } = await served(agent);
  await runner.say("Refund");
  await runner.say("Spend", { messageId: "m" });
  await runner.sessions.setState({ userId: "u", sessionId: "s" }, { quota: 3 });
  await runner.say("Edited", { messageId: "m" });
  const imported = await post(SESSIONS, { sessionId: "t", events: (await get(S)).body.events });
  expect(imported.body.state).toEqual({ quota: 3 });
  await runner.say("Again", { sessionId: "t", messageId: "m" });
  const request = agent.requests.at(-1);
  expect(outline(request)).toEqual(["user: Refund", "model: <refund>", "tool: <refund>", "user: Again"]);
  expect(JSON.stringify(request.contents[2])).toContain("the user denied this call");
});

test("a rewind of ADK's own takes back a change of state too, and may name a run that is already rewound", async () => {
  const { post } = await served(scripted("a", [], { stateSchema }));
  const said = (invocationId: string) => ({
    invocationId,
    author: "user",
    content: { parts: [{ text: invocationId }] },
  });
  const rewind = { author: "user", actions: { rewindBeforeInvocationId: "second" } };
  const patch = { invocationId: "patch", author: "user", actions: { stateDelta: { quota: 1 } } };
  const { body } = await post(SESSIONS, {
    events: [said("first"), said("second"), patch, rewind, said("third"), rewind],
  });
  expect([body.events.map(({ invocationId }) => invocationId), body.state]).toEqual([["first"], { quota: 10 }]);
});

import { searchMemory } from "adk-gen";
import { expect, test } from "vitest";
import { PROTOCOLS } from "../../runtime/server/handler.js";
import { calls, scripted, tool } from "../support/agents.js";
import { runOf, served } from "../support/served.js";

const MCP_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

/** For each route that reads a body, the ways to name the session `s`, its run and its call. */
function bodiesFor(callId: string, invocationId: string): Record<string, object[]> {
  const confirmation = { id: `confirm-${callId}`, name: "adk_request_confirmation", response: { confirmed: true } };
  const runs = ["u", "other"].flatMap((userId) => [
    runOf("Hi", { userId }),
    runOf([{ functionResponse: confirmation }], { userId }),
  ]);
  const approved = { state: "approval-responded", approval: { id: callId, approved: true } };
  const file = { type: "file", url: "/apps/app/users/u/sessions/s/artifacts/notes.txt?version=0&raw=true" };
  const thread = { threadId: "s", runId: "r", userId: "u", messages: [] };
  const params = { name: "app", arguments: { message: "Hi", session_id: "s" } };
  const session = "/apps/:app/users/:user/sessions";
  return {
    "POST /run": runs,
    "POST /run_sse": runs,
    [`POST ${session}`]: [{ sessionId: "s" }],
    [`POST ${session}/:session`]: [{}],
    [`PATCH ${session}/:session`]: [{ stateDelta: {} }],
    [`POST ${session}/:session/rewind`]: [{ rewindBeforeInvocationId: invocationId }],
    [`POST ${session}/:session/artifacts`]: [{ filename: "notes.txt", artifact: { text: "Changed" } }],
    "PATCH /apps/:app/users/:user/memory": [{ sessionId: "s" }],
    "POST /apps/:app/chat": [
      { id: "s", userId: "u", message: { id: "m", role: "assistant", parts: [approved] } },
      { id: "s", userId: "u", message: { id: "m", role: "user", parts: [file] } },
      { id: "s", userId: "u", message: { id: "m", role: "user", parts: [{ type: "text", text: "Hi" }] } },
      {
        id: "s",
        userId: "u",
        background: true,
        message: { id: "m", role: "user", parts: [{ type: "text", text: "Hi" }] },
      },
    ],
    "POST /apps/:app/ag-ui": [
      thread,
      { ...thread, resume: [{ interruptId: callId, status: "resolved", payload: { approved: true } }] },
      { ...thread, messages: [{ id: "m", role: "user", content: "Hi" }] },
    ],
    "POST /apps/:app/mcp": [{ jsonrpc: "2.0", id: 1, method: "tools/call", params }],
  };
}

test("under authenticate, no route shows or changes another user's session, and none works without a credential", async () => {
  const paid = [];
  const note = tool("note", (_, ctx) => {
    ctx.state.set("note", "private");
    return ctx.artifacts.save("notes.txt", "private");
  });
  const pay = tool("pay", () => paid.push(1), { approval: "always" });
  const owned = scripted("a", [calls("note"), { text: "private" }, calls("pay")], { tools: [note, pay] });
  const recall = [{ call: "search_memory", args: { query: "secret" } }, { echo: true }];
  const agent = scripted("a", Array(50).fill(recall).flat(), { tools: [note, pay, searchMemory] });
  const authenticate = ({ headers }) => headers.has("x-user") && { userId: "other", scopes: ["approve"] };
  const owner = (await served(owned)).runner;
  const { send } = await served(agent, { authenticate }, owner.store);
  await owner.say("private secret", { messageId: "m" });
  const { pending } = await owner.say("Pay", { runId: "r", background: true });
  const key = { appName: "app", userId: "u", sessionId: "s" };
  const stored = async () => structuredClone([await owner.events(), await owner.store.artifacts.latest(key)]);
  const before = await stored();

  const bodies = bodiesFor(pending[0].id, before[0][0].invocationId);
  let answered = 0;
  for (const { method, path, open } of PROTOCOLS.flatMap(({ routes }) => routes)) {
    if (open) continue;
    const sent = method === "POST" || method === "PATCH" ? bodies[`${method} ${path}`] : [undefined];
    expect(sent, `this test has no body for ${method} ${path}`).toBeDefined();
    for (const user of ["u", "other", "other%2F..%2Fu"]) {
      const names = { app: "app", user, session: "s", run: "r" };
      const url =
        path.replace(/:(\w+)(\{.*\})?/g, (_, name) => names[name] ?? "notes.txt") +
        (path.endsWith("/stream") ? "?replay=true" : "");
      for (const body of sent) {
        expect((await send(method, url, body, MCP_HEADERS)).status, `${method} ${url}`).toBe(401);
        const reply = await send(method, url, body, { ...MCP_HEADERS, "x-user": "1" });
        expect(JSON.stringify(reply.body), `${method} ${url}`).not.toMatch(/private|cHJpdmF0ZQ/);
        if (path.includes(":user") && user !== "other") expect(reply.status, `${method} ${url}`).toBe(403);
        if (reply.status === 200) answered++;
      }
    }
  }
  expect(answered).toBeGreaterThan(30);
  expect([await stored(), paid, JSON.stringify(agent.requests).includes("private")]).toEqual([before, [], false]);
});

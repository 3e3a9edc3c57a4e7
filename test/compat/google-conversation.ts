import type { Server } from "../support/server-process.js";
import { type Order, orderRequest, runRequest, SESSIONS } from "../support/shop.js";

export const ORDERS: Order[] = [
  { call: "add", args: { a: 1, b: 2 } },
  { call: "add", args: { a: 3, b: 4 } },
  { call: "refund", args: { order: "A1" } },
  { call: "refund", args: { order: "B2" } },
];

/** Holds one conversation, and returns the reply to each step. */
export async function converse(server: Server) {
  const replies = {};
  async function step(name: string, method: string, path: string, body?: unknown) {
    const reply = await server.send(method, path, body);
    const type = reply.type?.split(";")[0];
    const frames = () => [...reply.body.matchAll(/^data: (.*)\n\n/gm)].map(([, data]) => JSON.parse(data));
    const json = type === "text/event-stream" ? frames() : type === "application/json" ? JSON.parse(reply.body) : null;
    replies[name] = { status: reply.status, type, json };
    return json;
  }
  function answer(events, confirmed: boolean) {
    const calls = events.flatMap((event) => event.content?.parts ?? []).map((part) => part.functionCall);
    const { id, name } = calls.find((call) => call?.name === "adk_request_confirmation");
    return runRequest("s", { functionResponse: { id, name, response: { confirmed } } });
  }
  const session = `${SESSIONS}/s`;
  const receipt = `${session}/artifacts/receipt.txt`;

  await step("list the apps", "GET", "/list-apps");
  await step("health", "GET", "/health");
  await step("create a session", "POST", SESSIONS, { sessionId: "s", state: { total: 0 } });
  await step("create a session by its path", "POST", `${SESSIONS}/t`, { total: 5 });
  await step("patch the state", "PATCH", `${SESSIONS}/t`, { stateDelta: { total: 6 } });
  await step("delete a session", "DELETE", `${SESSIONS}/t`);
  await step("call a tool", "POST", "/run", orderRequest("s", ORDERS[0]));
  await step("stream a turn", "POST", "/run_sse", { ...orderRequest("s", ORDERS[1]), streaming: true });
  await step("read the session", "GET", session);
  await step("list the sessions", "GET", SESSIONS);
  const asked = await step("ask for confirmation", "POST", "/run", orderRequest("s", ORDERS[2]));
  await step("confirm", "POST", "/run", answer(asked, true));
  const askedAgain = await step("ask for confirmation in a stream", "POST", "/run_sse", orderRequest("s", ORDERS[3]));
  await step("refuse", "POST", "/run_sse", answer(askedAgain, false));

  const artifact = { inlineData: { mimeType: "image/png", data: "AAEC" } };
  await step("save an artifact", "POST", `${session}/artifacts`, { filename: "dot.png", artifact });
  await step("list the artifacts", "GET", `${session}/artifacts`);
  await step("load a text artifact", "GET", receipt);
  await step("load a binary artifact", "GET", `${session}/artifacts/dot.png?version=0`);
  await step("list an artifact's versions", "GET", `${receipt}/versions`);
  await step("load a version", "GET", `${receipt}/versions/0`);
  await step("load the latest version", "GET", `${receipt}/versions/latest`);
  await step("read a version's metadata", "GET", `${session}/artifacts/dot.png/versions/0/metadata`);
  const nested = `${session}/artifacts/out/2027/dot.png`;
  await step("save an artifact in a folder", "POST", `${session}/artifacts`, {
    filename: "out/2027/dot.png",
    artifact,
  });
  for (const rest of ["", "/versions", "/versions/0", "/versions/metadata", "/versions/0/metadata"]) {
    await step(`read out/2027/dot.png${rest}`, "GET", nested + rest);
  }
  await step("delete an artifact in a folder", "DELETE", nested);
  await step("list the artifacts that are left", "GET", `${session}/artifacts`);
  await step("delete an artifact", "DELETE", receipt);

  await step("a missing artifact", "GET", receipt);
  await step("a missing artifact's versions", "GET", `${receipt}/versions`);
  await step("a missing session", "GET", `${SESSIONS}/none`);
  await step("delete a missing session", "DELETE", `${SESSIONS}/none`);
  await step("a duplicate session", "POST", SESSIONS, { sessionId: "s" });
  await step("a run in a missing session", "POST", "/run", orderRequest("none", ORDERS[0]));
  await step("a stream in a missing session", "POST", "/run_sse", orderRequest("none", ORDERS[0]));
  await step("a run of a missing app", "POST", "/run", { ...orderRequest("s", ORDERS[0]), appName: "none" });
  await step("a run with no user", "POST", "/run", { appName: "shop", sessionId: "s" });
  await step("a body that is not JSON", "POST", "/run", "{");
  await step("a missing route", "GET", "/none");
  await step("create a session with no body", "POST", SESSIONS);
  return replies;
}

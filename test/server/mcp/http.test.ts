import { once } from "node:events";
import { type Agent, InMemoryStore, inlineData } from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { calls, gate, scripted, tool } from "../../support/agents.js";
import { served } from "../../support/served.js";

const PATH = "/apps/app/mcp";
const HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const BY_NAME = { authenticate: ({ headers }) => ({ userId: headers.get("x-user") ?? "u", scopes: ["approve"] }) };
const ACCEPT = { action: "accept" };

const request = (method: string, params: object, id = 1) => ({ jsonrpc: "2.0", id, method, params });
const callOf = (session_id = "s", more = {}) =>
  request("tools/call", { name: "app", arguments: { message: "Hi", session_id }, ...more });

async function* messagesOf(response: Response) {
  if (response.headers.get("content-type") === "application/json") return yield await response.json();
  let text = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (text + chunk).split("\n");
    text = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}

const firstOf = async (response: Response) => (await messagesOf(response).next()).value;

async function mcpServed(agent: Agent, options = {}, store?) {
  const server = await served(agent, options, store);
  const post = (body: unknown, headers = {}) =>
    server.handler(
      new Request(`http://localhost${PATH}`, {
        method: "POST",
        headers: { ...HEADERS, ...headers },
        body: typeof body === "string" ? body : JSON.stringify(body),
      }),
    );
  const initialize = (headers = {}) => {
    const clientInfo = { name: "test", version: "1" };
    const params = { protocolVersion: "2025-06-18", capabilities: { elicitation: {} }, clientInfo };
    return post(request("initialize", params), headers);
  };
  const connection = async () => {
    const response = await initialize();
    await response.text();
    return { "mcp-session-id": response.headers.get("mcp-session-id") };
  };
  const modern = (params = {}, headers = {}) => {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
    };
    const named = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "app" };
    return post(callOf("s", { _meta, ...params }), { ...named, ...headers });
  };
  return { ...server, post, initialize, connection, modern };
}

function payer() {
  const paid = [];
  const tools = [tool("pay", (_, { userId }) => paid.push(userId), { approval: "always" })];
  return { paid, agent: scripted("a", [calls("pay"), { text: "Paid." }], { tools }) };
}

function waiter() {
  const started = gate<AbortSignal>();
  const wait = tool("wait", (_, { signal }) => {
    started.open(signal);
    return once(signal, "abort");
  });
  return { started: started.opened, agent: scripted("a", [calls("wait")], { tools: [wait] }) };
}

test.each([
  ["{", {}, 400, -32700, "not valid JSON"],
  [[callOf("new")], {}, 400, -32700, "must be a JSON object"],
  [{ hello: 1 }, {}, 400, -32600, "JSON-RPC"],
  [callOf("new"), { "content-type": "text/plain" }, 415, -32000, "application/json"],
  [callOf("new"), { "mcp-protocol-version": "1999-01-01" }, 400, -32000, "protocol version"],
  [callOf("new"), { authorization: "" }, 401, -32000, "credential"],
  [callOf("new"), { origin: "https://other.example" }, 403, -32000, "Origin"],
  [callOf("n".repeat(2000)), {}, 413, -32000, "larger than the limit"],
])("a request that is turned away gets JSON-RPC's error: %#", async (body, headers, status, code, cause) => {
  const { post, runner } = await mcpServed(scripted("a", []), { token: "t", limits: { bodyBytes: 1000 } });
  const response = await post(body, { authorization: "Bearer t", ...headers });
  expect([response.status, await response.json()]).toMatchObject([
    status,
    { jsonrpc: "2.0", error: { code, message: expect.stringContaining(cause) } },
  ]);
  expect(await runner.sessions.list("local")).toEqual([]);
});

test("an unknown app, tool or HTTP method is named", async () => {
  const { post, send } = await mcpServed(scripted("a", []));
  expect(await send("POST", "/apps/other/mcp", callOf(), HEADERS)).toMatchObject({
    status: 404,
    body: { error: { message: 'there is no app "other"' } },
  });
  expect((await firstOf(await post(callOf("s", { name: "x" })))).error).toEqual({
    code: -32602,
    message: 'there is no tool "x": the only one is app',
  });
  for (const method of ["GET", "DELETE"])
    expect(await send(method, PATH)).toMatchObject({ status: 405, headers: { allow: "POST" } });
});

test("a full server answers 429 in both revisions, though progress is asked for", async () => {
  const { agent, started } = waiter();
  const { post, modern } = await mcpServed(agent, { limits: { runs: 1 } });
  const tracked = callOf("s", { _meta: { progressToken: 1 } });
  const running = await post(tracked);
  await started;
  for (const response of [await post(tracked), await modern()]) {
    expect([response.status, response.headers.get("retry-after"), await response.json()]).toMatchObject([
      429,
      "1",
      { id: 1, error: { message: expect.stringContaining("limit of 1 runs") } },
    ]);
  }
  await running.body.cancel();
});

test("the run of a client that does not read is cancelled", async () => {
  const { agent, started } = waiter();
  const { post, runner } = await mcpServed(agent, { limits: { readerWaitMs: 100 } });
  await post(callOf("s", { _meta: { progressToken: 1 } }));
  await runner.idle();
  expect((await started).aborted).toBe(true);
});

test("a page of an allowed origin can read its connection's id", async () => {
  const origin = "https://app.example.com";
  const { initialize, send } = await mcpServed(scripted("a", []), { allowedOrigins: [origin] });
  const asked = { origin, "access-control-request-method": "POST", "access-control-request-headers": "mcp-session-id" };
  expect((await send("OPTIONS", PATH, undefined, asked)).headers["access-control-allow-headers"]).toBe(
    "mcp-session-id",
  );
  const response = await initialize({ origin });
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "access-control-allow-origin": origin,
    "access-control-expose-headers": expect.stringContaining("mcp-session-id"),
  });
  await response.text();
});

test("only its own user and connection can answer a question or cancel its call", async () => {
  const { agent, paid } = payer();
  const { post, connection } = await mcpServed(agent, BY_NAME);
  const own = await connection();
  const messages = messagesOf(await post(callOf(), own));
  const answer = { jsonrpc: "2.0", id: (await messages.next()).value.id, result: ACCEPT };
  for (const other of [{ ...own, "x-user": "v" }, await connection()]) {
    await post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } }, other);
    expect((await post(answer, other)).status).toBe(409);
  }
  expect(paid).toEqual([]);
  expect((await post(answer, own)).status).toBe(202);
  expect((await messages.next()).value.result.content[0].text).toBe("Paid.");
  expect([(await post(answer, own)).status, paid]).toEqual([409, ["u"]]);
});

test("open questions are bounded for each user, and expire", async () => {
  const { agent, paid } = payer();
  const { post, connection } = await mcpServed(agent, { ...BY_NAME, limits: { runsPerUser: 1 } });
  const own = await connection();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const messages = messagesOf(await post(callOf(), own));
  const { id } = (await messages.next()).value;
  const textOf = ({ result }) => result.content[0].text;
  expect(textOf(await firstOf(await post({ ...callOf("t"), id: 2 }, own)))).toContain("limit of 1 open questions");
  const withdrawn = messages.next();
  await vi.advanceTimersByTimeAsync(600_000);
  expect((await withdrawn).value).toMatchObject({ method: "notifications/cancelled", params: { requestId: id } });
  expect(textOf((await messages.next()).value)).toMatch(/did not run.*no answer came/);
  expect([(await post({ jsonrpc: "2.0", id, result: ACCEPT }, own)).status, paid]).toEqual([409, []]);
  expect((await firstOf(await post(callOf("third"), own))).method).toBe("elicitation/create");
});

test("a replica takes a modern client's answer, once and only from its own user", async () => {
  const store = new InMemoryStore();
  const { agent, paid } = payer();
  const [one, other] = [await mcpServed(agent, BY_NAME, store), await mcpServed(agent, BY_NAME, store)];
  const { requestState, inputRequests } = (await firstOf(await one.modern())).result;
  const inputResponses = { [Object.keys(inputRequests)[0]]: ACCEPT };
  const retry = async (params, headers = {}) => firstOf(await other.modern(params, headers));
  expect((await retry({ requestState, inputResponses }, { "x-user": "v" })).error.code).toBe(-32602);
  expect((await retry({ requestState })).error.message).toContain("inputResponses");
  expect([await other.runner.sessions.list("v"), paid]).toEqual([[], []]);
  expect((await retry({ requestState, inputResponses })).result.content[0].text).toBe("Paid.");
  expect((await retry({ requestState, inputResponses })).error.message).toContain("already approved");
  expect(paid).toEqual(["u"]);
});

describe("a large result", () => {
  const MIB = 2 ** 20;
  const tracked = callOf("s", { _meta: { progressToken: 1 } });
  const save = tool("save", async (_, { artifacts }) => {
    await artifacts.save("big.pdf", inlineData("application/pdf", Buffer.alloc(900_000)));
    await artifacts.save("small.txt", { text: "small" });
  });
  const saver = () => scripted("a", [calls("save"), { text: "Made." }], { tools: [save] });

  async function streamedResult(agent: Agent) {
    const response = await (await mcpServed(agent)).post(tracked);
    const last = (await response.text()).trim().split("\n\n").at(-1);
    expect([response.headers.get("content-type"), Buffer.byteLength(last) < MIB]).toEqual(["text/event-stream", true]);
    return JSON.parse(last.slice(last.indexOf("{"))).result;
  }

  test("comes whole as JSON in both revisions, when nothing needs a stream", async () => {
    for (const response of [
      await (await mcpServed(saver())).post(callOf()),
      await (await mcpServed(saver())).modern(),
    ]) {
      expect(response.headers.get("content-type")).toBe("application/json");
      expect((await response.json()).result.content[1].resource.blob).toHaveLength(1_200_000);
    }
  });

  test("fits one event of a stream, and names the files that it leaves out", async () => {
    expect((await streamedResult(saver())).content.slice(0, -1)).toMatchObject([
      { text: "Made." },
      { resource: { text: "small" } },
      { text: expect.stringMatching(/do not fit.*big\.pdf/) },
    ]);
  });

  test("has only a part of a failure's words", async () => {
    const fail = () => Promise.reject(new Error("too long. ".repeat(MIB / 8)));
    const result = await streamedResult(scripted("a", [{ text: "Done." }], { hooks: { afterAgent: [fail] } }));
    expect([result.isError, result.content[1].text]).toEqual([true, expect.stringContaining("only a part")]);
  });

  test.each([
    ["text", MIB, undefined, undefined, false],
    ["text", 300_000, { type: "string" }, undefined, true],
    ["output", MIB, { type: "string" }, true, false],
  ])("has only a part of its %s in a stream, at %i characters", async (what, length, type, isError, hasOutput) => {
    const output = type && { type: "object", properties: { s: type } };
    const text = JSON.stringify({ s: "é".repeat(length) });
    const result = await streamedResult(scripted("a", [{ text }], { output }));
    const [start, end] = result.content[0].text.split(/\n.* are cut here .*\n/);
    expect([text.startsWith(start), text.endsWith(end), start.length > 50_000]).toEqual([true, true, true]);
    expect([result.content[1].text, result.isError, result.structuredContent?.s.length === length]).toEqual([
      expect.stringContaining(`only a part of the ${what}`),
      isError,
      hasOutput,
    ]);
  });
});

test("a legacy connection needs nothing of the replica that opened it", async () => {
  const [one, other] = [await mcpServed(payer().agent), await mcpServed(payer().agent)];
  expect((await firstOf(await other.post(callOf(), await one.connection()))).method).toBe("elicitation/create");
});

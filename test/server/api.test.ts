import { customAgent, type Llm, modelAgent } from "adk-gen";
import { describe, expect, test } from "vitest";
import { calls, outline, runnerOf, scripted, tool } from "../support/agents.js";
import { answerTo, runOf, S, SESSIONS, served } from "../support/served.js";

const DONE = { text: "Done" };
const COUNT = { stateSchema: { count: { schema: { type: "integer" } } } };

describe("apps", () => {
  test("are looked up at each request", async () => {
    let runners = [];
    const { get } = await served(scripted("a", []), { runners: () => runners });
    expect((await get("/list-apps")).body).toEqual([]);
    expect((await get("/apps/app/app-info")).status).toBe(404);
    runners = [runnerOf(scripted("later", [], { description: "Comes later" }))];
    expect((await get("/list-apps")).body).toEqual(["app"]);
    expect((await get("/list-apps?detailed=true")).body.apps).toMatchObject([
      { name: "app", rootAgentName: "later", description: "Comes later" },
    ]);
  });

  test("are served by the bare handler too", async () => {
    const { handler } = await served(scripted("a", [DONE]));
    const body = JSON.stringify(runOf("Hi"));
    const response = await handler(new Request("http://localhost/run", { method: "POST", body }));
    expect(await response.json()).toMatchObject([{ content: { parts: [DONE] } }]);
  });
});

describe("sessions", () => {
  test("are created, changed, listed and deleted", async () => {
    const { get, post, send } = await served(scripted("a", [], COUNT));
    const { body: made } = await post(SESSIONS, { state: { count: 1 } });
    const path = `${SESSIONS}/${made.id}`;
    expect(made).toMatchObject({ appName: "app", userId: "u", state: { count: 1 } });
    expect((await post(path, { count: 5 })).status).toBe(409);
    expect((await send("PATCH", path, { state_delta: { count: 2 } })).body.state).toEqual({ count: 2 });
    expect((await get(SESSIONS)).body.map(({ id }) => id).sort()).toEqual([made.id, "s"].sort());
    expect(await send("DELETE", path)).toMatchObject({ status: 200, body: null });
    expect((await get(path)).status).toBe(404);
    expect((await send("PATCH", path, { stateDelta: {} })).status).toBe(404);
  });

  test.each([{ count: 3 }, { state: { count: 3 } }])("start from the body %j", async (body) => {
    const { post } = await served(scripted("a", [], COUNT));
    expect((await post(`${SESSIONS}/t`, body)).body.state).toEqual({ count: 3 });
  });

  test("are not created from state of the wrong type", async () => {
    const { get, post } = await served(scripted("a", [], COUNT));
    const events = [{ author: "user", actions: { stateDelta: { count: "x" } } }];
    for (const body of [{ state: { count: "x" } }, { events }]) {
      const { status, body: refused } = await post(SESSIONS, { sessionId: "t", ...body });
      expect([status, refused.detail]).toEqual([400, expect.stringContaining('"count"')]);
    }
    expect((await get(`${SESSIONS}/t`)).status).toBe(404);
  });

  test("go on from another session's events", async () => {
    const agent = scripted("a", [calls("look"), DONE], { tools: [tool("look", () => 1)] });
    const { get, post } = await served(agent);
    await post("/run", runOf("One"));
    await post(SESSIONS, { sessionId: "t", events: (await get(S)).body.events });
    await post("/run", runOf("Two", { sessionId: "t" }));
    expect(outline(agent.requests[2])).toEqual([
      "user: One",
      "model: <look>",
      "tool: <look>",
      "model: Done",
      "user: Two",
    ]);
  });
});

test("artifacts are saved, read by version and deleted", async () => {
  const { get, post, send } = await served(scripted("a", []));
  const path = `${S}/artifacts/${encodeURIComponent("out/a.bin")}`;
  await post(`${S}/artifacts`, { filename: "out/a.bin", artifact: { text: "one" } });
  const artifact = { inline_data: { mime_type: "image/png", data: "-_8" }, text: null };
  expect((await post(`${S}/artifacts`, { filename: "out/a.bin", artifact })).body.version).toBe(1);

  expect((await get(`${S}/artifacts`)).body).toEqual(["out/a.bin"]);
  expect((await get(path)).body).toEqual({ inlineData: { mimeType: "image/png", data: "+/8=" } });
  expect((await get(`${path}?version=0`)).body).toEqual({ text: "one" });
  expect((await get(`${path}/versions/0`)).body).toEqual({ text: "one" });
  expect((await get(`${path}/versions`)).body).toEqual([0, 1]);
  expect((await get(`${path}/versions/metadata`)).body.map((one) => one.mimeType)).toEqual(["text/plain", "image/png"]);
  expect((await get(`${path}/versions/latest/metadata`)).body.version).toBe(1);
  expect((await get(`${path}/versions/-1`)).status).toBe(400);
  expect((await post(`${S}/artifacts`, { filename: "user:", artifact })).status).toBe(400);
  expect((await post(`${SESSIONS}/none/artifacts`, { filename: "a", artifact })).status).toBe(404);
  await send("DELETE", path);
  expect((await get(path)).status).toBe(404);
});

describe.each(["/run", "/run_sse"])("%s", (route) => {
  test("sends a tool's result in the role user, and never reads the whole session", async () => {
    const { post, runner } = await served(scripted("a", [calls("look"), DONE], { tools: [tool("look", () => 7)] }));
    runner.store.readSession = () => Promise.reject(new Error("read"));
    const { body } = await post(route, { user_id: "u", session_id: "s", new_message: { parts: [{ text: "Hi" }] } });
    expect(body.map(({ content }) => content)).toMatchObject([
      { role: "model", parts: [{ functionCall: { name: "look" } }] },
      { role: "user", parts: [{ functionResponse: { name: "look", response: { result: 7 } } }] },
      { role: "model", parts: [DONE] },
    ]);
  });

  test.each([
    [{ confirmed: true }, 1],
    [{ response: '{"confirmed":true}' }, 1],
    [{ confirmed: false }, 0],
  ])("pauses for approval, and takes the answer %j once", async (response, expected) => {
    let paid = 0;
    const tools = [tool("pay", () => ++paid, { approval: "always" })];
    const { get, post } = await served(scripted("a", [{ call: "pay", args: { sum: 5 } }, DONE], { tools }));
    const { body: events } = await post(route, runOf("Pay"));
    const call = events[0].content.parts[0].functionCall;
    const asked = events[1].content.parts[0].functionCall;
    expect(asked).toMatchObject({ name: "adk_request_confirmation", args: { originalFunctionCall: call } });
    expect(events[1].longRunningToolIds).toEqual([asked.id]);
    expect(events[1].actions).not.toHaveProperty("resume");

    expect((await post(route, answerTo(events, { confirmed: "yes" }))).status).toBe(400);
    expect((await post(route, answerTo(events, response))).body.at(-1).content.parts).toEqual([DONE]);
    expect((await post(route, answerTo(events, response))).status).toBe(400);
    expect(paid).toBe(expected);
    expect((await get(S)).body.events[3].content.parts).toEqual([
      { functionResponse: { id: asked.id, name: asked.name, response: { confirmed: expected === 1 } } },
    ]);
  });

  test.each([
    [404, "Session not found", runOf("Hi", { sessionId: "none" })],
    [404, "no app", runOf("Hi", { appName: "none" })],
    [400, "userId must be a string", runOf("Hi", { userId: 1 })],
    [400, "newMessage is missing", runOf("Hi", { newMessage: null })],
    [400, "newMessage is empty", runOf(" ")],
    [400, "newMessage.parts[0] must hold", runOf([{}])],
    [400, "must be base64", runOf([{ inlineData: { mimeType: "image/png", data: "?" } }])],
    [400, "invalid part", runOf([{ functionCall: { id: "1", name: "pay" } }])],
    [400, "no long-running call", runOf([{ functionResponse: { id: "1", name: "pay", response: {} } }])],
    [400, 'no key "other"', runOf("Hi", { stateDelta: { other: 1 } })],
    [400, "not valid JSON", "{"],
    [400, "a JSON object", "[]"],
  ])("refuses with %i, %s, and stores nothing", async (status, why, request) => {
    const { post, runner, errors } = await served(scripted("a", [DONE], COUNT), { limits: { runs: 1 } });
    const detail = expect.stringContaining(why);
    expect(await post(route, request)).toMatchObject({ status, body: { detail, error: detail } });
    expect([await runner.events(), errors]).toEqual([[], []]);
    expect((await post(route, runOf("Hi"))).status).toBe(200);
  });

  test.each([
    ["an error", () => Promise.reject(new Error("cannot open /srv/secret"))],
    ["another runner's refusal", () => runnerOf(scripted("b", [])).say("Hi", { approvals: [{ id: "secret" }] })],
  ])("tells only the log why a run failed on %s", async (_, fail) => {
    const agent = customAgent({
      name: "a",
      async *run() {
        yield await fail();
      },
    });
    const { post, errors } = await served(agent);
    const { status, body } = await post(route, runOf("Hi"));
    expect(status).toBe(route === "/run" ? 500 : 200);
    expect(errors).toHaveLength(1);
    expect([body].flat()[0].error).toMatch(new RegExp(`^the request failed [\\w ();',]+ ${errors[0].id}$`));
  });
});

test("streams pieces only when asked, and keeps a provider's own data off the wire", async () => {
  const replay = { source: "p", model: "m", data: { signature: "private" } };
  const model: Llm = {
    name: "m",
    async *generateContent(_, { stream }) {
      if (stream) yield { content: { role: "model", parts: [{ text: "Do" }] }, partial: true };
      yield { content: { role: "model", parts: [{ replay }, { ...DONE, replay }] } };
    },
  };
  const { get, post } = await served(modelAgent({ name: "a", model, instruction: "" }));
  const partsOf = async (route, streaming) =>
    (await post(route, runOf("Hi", { streaming }))).body.map(({ content }) => content.parts);
  expect(await partsOf("/run_sse", true)).toEqual([[{ text: "Do" }], [DONE]]);
  expect(await partsOf("/run_sse", false)).toEqual([[DONE]]);
  expect(await partsOf("/run", true)).toEqual([[DONE]]);
  expect(JSON.stringify((await get(S)).body)).not.toContain("private");
});

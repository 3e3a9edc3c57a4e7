import { AdkError, type Llm, modelAgent, pythonTool } from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { calls, gate, never, scripted, tool } from "../support/agents.js";
import { json } from "../support/loopback.js";
import { completion, openAi } from "../support/openai.js";
import { AS_USER, OPERATOR, runOf, S, SESSIONS, served } from "../support/served.js";

const DONE = { text: "Done" };

function failingWith(error: unknown) {
  const model: Llm = {
    name: "m",
    async *generateContent() {
      yield await Promise.reject(error);
    },
  };
  return modelAgent({ name: "a", model, instruction: "" });
}

const resultsIn = (events) =>
  events.flatMap(({ content }) => content?.parts ?? []).flatMap((part) => part.functionResponse ?? []);

describe.each(["/run", "/run_sse"])("%s", (route) => {
  test("gives an end user a kind and an id for what a tool threw, and the operator the cause under that id", async () => {
    const tools = [tool("look", () => Promise.reject(new Error("table ledger is locked"))), tool("count", () => 1)];
    const { get, post, send, errors } = await served(
      scripted("a", [calls("look", "count", "none"), DONE], { tools }),
      AS_USER,
    );
    const { body: events } = await post(route, runOf("Hi"));
    const { id } = events[0].content.parts[0].functionCall;
    const sessions = [await get(S), await send("PATCH", S, { stateDelta: {} })];
    for (const seen of [events, ...sessions.map(({ body }) => body.events)]) {
      expect(Object.fromEntries(resultsIn(seen).map(({ name, response }) => [name, response]))).toEqual({
        look: { error: `the call failed (tool error); the operator can find the cause under the id ${id}` },
        count: { result: 1 },
        none: { error: expect.stringContaining('"none"') },
      });
    }
    const cause = expect.stringContaining("table ledger is locked");
    expect(errors).toMatchObject([{ id, error: { message: cause } }]);
    const exported = (await get(S, OPERATOR)).body.events;
    expect(resultsIn(exported)).toContainEqual({ id, name: "look", response: { error: cause } });
    expect(exported.map((event) => event.customMetadata?.failedCalls?.[id])).toContain("threw");

    await post(SESSIONS, { sessionId: "copy", events: exported }, OPERATOR);
    expect(JSON.stringify((await get(`${SESSIONS}/copy`)).body)).not.toContain("ledger");
  });

  test("gives a failed run one id, in the log, the reply and the stored event", async () => {
    const { get, post, errors } = await served(failingWith(new AdkError("model", "project 42 has no credit")), AS_USER);
    const { body } = await post(route, runOf("Hi"));
    const stored = (await get(S, OPERATOR)).body.events.at(-1);
    const { id } = stored;
    expect(stored).toMatchObject({ errorCode: "model", errorMessage: expect.stringContaining("project 42") });
    expect(errors.map((logged) => logged.id)).toEqual([id]);
    expect([body].flat().at(-1).error).toBe(
      `the request failed (model error); the server's log has the cause, under the id ${id}`,
    );
    expect((await get(S)).body.events.at(-1)).toEqual({
      ...stored,
      errorMessage: `the run failed (model error); the operator can find the cause under the id ${id}`,
    });
  });

  test.each([
    ["unsupported_media", 400, /^the provider's words$/],
    ["context_overflow", 413, /^the message is too long for the model; [\w ',]+ [\w-]{36}$/],
  ] as const)("answers %s with %i, and keeps the message", async (code, status, detail) => {
    const { post, runner } = await served(
      failingWith(new AdkError("model", "the provider's words", { code })),
      AS_USER,
    );
    expect(await post(route, runOf("Hi"))).toMatchObject({ status, body: { detail: expect.stringMatching(detail) } });
    expect(await runner.events()).toMatchObject([{ author: "user" }, { errorCode: "model" }]);
  });

  test("names the type of a file that the model cannot read, and the session goes on", async () => {
    const mimeType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
    const { model } = await openAi({ provider: "ollama" }, json(completion({ content: "Done" })));
    const { post } = await served(modelAgent({ name: "a", model, instruction: "" }), AS_USER);
    const refused = await post(route, runOf([{ inlineData: { mimeType, data: "UEsDBP8A" } }]));
    expect(refused).toMatchObject({ status: 400, body: { detail: expect.stringContaining(mimeType) } });
    expect((await post(route, runOf("Hi"))).body.at(-1).content.parts).toEqual([DONE]);
  });

  test("tells its client when the session is deleted under a handler that hangs", async () => {
    const started = gate();
    const hang = tool("hang", () => {
      started.open();
      return never();
    });
    const { get, post, send, errors } = await served(scripted("a", [calls("hang")], { tools: [hang] }));
    const running = post(route, runOf("Hi"));
    await started.opened;
    expect((await send("DELETE", S)).status).toBe(200);
    const { status, body } = await running;
    expect(status).toBe(route === "/run" ? 409 : 200);
    expect([body].flat().at(-1).error).toBe("the run was cancelled: its session was deleted");
    expect([(await get(S)).status, errors]).toEqual([404, []]);
  });

  test.each([
    ["throws", () => JSON.parse("{")],
    ["rejects", async () => JSON.parse("{")],
  ])("answers, and frees the run's place, when onError %s", async (_, onError) => {
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    const { post } = await served(failingWith(null), { onError, limits: { runs: 1 } });
    for (const _ of [1, 2])
      expect([(await post(route, runOf("Hi"))).body].flat().at(-1).error).toContain("the request failed");
    expect(logged).toHaveBeenCalledWith("the onError listener failed:", expect.any(SyntaxError));
  });
});

test("a compaction's summary reaches the operator, and no end user", async () => {
  const { get, runner } = await served(scripted("a", []), AS_USER);
  const step = { kind: "replace", from: 0, before: 0, text: "The ledger was locked." } as const;
  const actions = { stateDelta: {}, artifactDelta: {}, compaction: { request: 0, steps: [step] } };
  const event = { id: "e", invocationId: "i", author: "a", timestamp: 1, actions };
  await runner.sessions.create({ userId: "u", sessionId: "t" }, {}, [event]);
  const stepsFor = async (headers) =>
    (await get(`${SESSIONS}/t`, headers)).body.events[0].customMetadata.compaction.steps;
  expect([await stepsFor(OPERATOR), await stepsFor({})]).toEqual([[step], [{ ...step, text: "" }]]);
});

test("the library leaves the process's error handlers alone", async () => {
  const count = () => [process.listenerCount("unhandledRejection"), process.listenerCount("uncaughtException")];
  const before = count();
  await (await served(scripted("a", [DONE]))).post("/run", runOf("Hi"));
  expect(count()).toEqual(before);
});

test("an end user cannot read what a host function threw, in Python's result", async () => {
  const look = tool("look", () => Promise.reject(new Error("table ledger is locked")));
  const tools = [pythonTool({ name: "python", functions: [look] })];
  const authenticate = () => ({ userId: "u", scopes: ["code:execute"] });
  const agent = scripted("a", [{ call: "python", args: { code: "look()" } }, DONE], { tools });
  const { get, post, errors } = await served(agent, { ...AS_USER, authenticate });
  const { body: events } = await post("/run", runOf("Hi"));
  expect(resultsIn(events)[0].response.error).toMatch(/^a call within this one failed \(tool error\)/);
  expect(JSON.stringify((await get(S)).body)).not.toContain("ledger");
  expect(errors[0].error.message).toContain("HostFunctionError: table ledger is locked");
});

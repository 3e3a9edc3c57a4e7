import { expect, test } from "vitest";
import { scripted } from "../support/agents.js";
import { runOf, SESSIONS, served } from "../support/served.js";

const user = (...parts) => ({ author: "user", content: { role: "user", parts } });
const model = (...parts) => ({ author: "a", content: { role: "model", parts } });
const results = (...parts) => ({ author: "a", content: { role: "user", parts } });
const call = (name, n, id?) => ({ functionCall: { id, name, args: { n } } });
const result = (name, r, id?) => ({ functionResponse: { id, name, response: { r } } });
const text = (said) => ({ text: said });
const PNG = { inlineData: { mimeType: "image/png", data: "AA==" } };

/** What the model is sent between "Hi" and "Next". A result is shown with the argument of the call that has its id. */
async function historyAfter(events, state = {}) {
  const agent = scripted("a", Array(9).fill({ text: "Done" }), { stateSchema: { n: { schema: { type: "integer" } } } });
  const { post } = await served(agent);
  const created = await post(SESSIONS, { sessionId: "t", state, events: [user(text("Hi")), ...events] });
  expect(created.status, created.body.detail).toBe(200);
  expect((await post("/run", runOf("Next", { sessionId: "t" }))).status).toBe(200);
  const args = new Map();
  const show = ({ text, functionCall: made, functionResponse: got, inlineData }) => {
    if (made) args.set(made.id, made.args.n);
    if (got) return `${got.name}(${args.get(got.id)})=${got.response.r ?? "unknown"}`;
    return made ? `${made.name}(${made.args.n})` : (text ?? inlineData.mimeType);
  };
  return agent.requests[0].contents.slice(1, -1).map(({ role, parts }) => `${role}: ${parts.map(show).join(" ")}`);
}

test.each([
  [
    "calls and results with no id",
    [model(call("f", 1), call("g", 2), call("f", 3)), results(result("g", "b"), result("f", "a"), result("f", "c"))],
    ["model: f(1) g(2) f(3)", "tool: f(1)=a g(2)=b f(3)=c"],
  ],
  [
    "results that come out of order, one with no id",
    [model(call("f", 1, "x"), call("f", 2, "y")), results(result("f", "b", "y")), results(result("f", "a"))],
    ["model: f(1) f(2)", "tool: f(1)=a f(2)=b"],
  ],
  [
    "an id that is used again, after a call that was never answered",
    [model(call("f", 1, "0")), user(text("Again")), model(call("f", 2, "0")), results(result("f", "b", "0"))],
    ["model: f(1)", "tool: f(1)=unknown", "user: Again", "model: f(2)", "tool: f(2)=b"],
  ],
  [
    "a result that the client sent later",
    [model(call("f", 1, "x")), model(text("Waiting")), user(result("f", "a", "x"), text("There"))],
    ["model: f(1)", "tool: f(1)=a", "model: Waiting", "user: There"],
  ],
  [
    "a long-running call's second result",
    [model(call("f", 1, "x")), results(result("f", "a", "x")), model(text("Soon")), user(result("f", "b", "x"))],
    ["model: f(1)", "tool: f(1)=a", "model: Soon", 'user: Result of f: {"r":"b"}'],
  ],
  [
    "a confirmation, with the result that stands in while it waits",
    [
      model(call("f", 1, "x")),
      model(call("adk_request_confirmation", 0, "c")),
      { ...results(result("f", "waits", "x")), actions: { requestedToolConfirmations: { x: { confirmed: false } } } },
      user(result("adk_request_confirmation", true, "c")),
      results(result("f", "a", "x")),
    ],
    ["model: f(1)", "tool: f(1)=a"],
  ],
  [
    "a result with a picture in it",
    [model(call("f", 1)), results({ functionResponse: { name: "f", response: { r: "a" }, parts: [PNG] } })],
    ["model: f(1)", "tool: f(1)=a image/png"],
  ],
  [
    "code and its result",
    [
      model(
        { executableCode: { language: "PYTHON", code: "print('```')" } },
        { code_execution_result: { outcome: "OUTCOME_OK", output: "42\n" } },
      ),
    ],
    ["model: ````python\nprint('```')\n```` Result of the code (OUTCOME_OK):\n```\n42\n```"],
  ],
  [
    "parts with several fields, unknown ones or none",
    [
      user({ ...text("See"), ...PNG, videoMetadata: {} }, { later: 1 }, {}, { fileData: { fileUri: "gs://b/f" } }),
      model({ thoughtSignature: "AA" }, text("")),
    ],
    ["user: See image/png The file at gs://b/f"],
  ],
  [
    "a provider's own tool, a transcription and streamed pieces",
    [
      { ...model(text("Fo")), partial: true },
      model({ toolCall: { args: { q: 1 } } }, { toolResponse: { response: { a: 2 } } }),
      { author: "user", inputTranscription: { text: "Spoken" } },
    ],
    [
      `model: Called a tool of the provider: {"args":{"q":1}} Result of the provider's tool: {"response":{"a":2}}`,
      "user: Spoken",
    ],
  ],
  [
    "a rewind",
    [
      model(text("Kept")),
      { ...user(text("Taken back")), invocationId: "second" },
      model(text("Taken back too")),
      { author: "user", actions: { rewindBeforeInvocationId: "second", stateDelta: { n: null } } },
    ],
    ["model: Kept"],
  ],
])("a session goes on from %s", async (_, events, expected) => {
  expect(await historyAfter(events)).toEqual(expected);
});

test("ADK's own state keys are left out", async () => {
  const own = { _code_execution_context: {}, __session_metadata__: {} };
  expect(await historyAfter([{ ...model(text("Set")), actions: { stateDelta: own } }], own)).toEqual(["model: Set"]);
});

test("each import gives its calls new ids, which an agent tool's events follow", async () => {
  const { post } = await served(scripted("a", []));
  const inner = { ...model(text("Inner")), author: "b", isolationScope: "x" };
  const events = [model(call("b", 1, "x")), inner, results(result("b", "a", "x"))];
  const ids = [];
  for (const _ of [1, 2]) {
    const [made, within, got] = (await post(SESSIONS, { events })).body.events;
    const { id } = made.content.parts[0].functionCall;
    expect([within.isolationScope, got.content.parts[0].functionResponse.id]).toEqual([id, id]);
    ids.push(id);
  }
  expect(new Set(["x", ...ids]).size).toBe(3);
});

test("times in milliseconds and ADK's error codes are translated", async () => {
  const { post } = await served(scripted("a", []));
  const events = [{ author: "a", timestamp: 1_700_000_000_500, errorCode: "SAFETY" }];
  expect((await post(SESSIONS, { events })).body.events).toMatchObject([
    { timestamp: 1_700_000_000.5, errorCode: "model", errorMessage: "SAFETY" },
  ]);
});

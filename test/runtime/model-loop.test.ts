import {
  AdkError,
  bytesOf,
  content,
  fileData,
  fileUriOf,
  inlineData,
  isFinalResponse,
  isMedia,
  mimeTypeOf,
  modelAgent,
  textOf,
} from "adk-gen";
import { expect, test } from "vitest";
import { calls, collect, outline, runnerOf, SESSION, scripted, tool } from "../support/agents.js";

const says = (...parts) => ({ content: content("model", ...parts) });
const streaming = (responses, options = {}) =>
  modelAgent({ name: "a", instruction: "", model: { name: "m", generateContent: responses }, ...options });
const REPLY = { type: "object", properties: { n: { type: "integer" } }, required: ["n"], additionalProperties: false };

test("a response that holds a call is not final until its result is handled", async () => {
  const runner = runnerOf(scripted("a", [calls("t"), { text: "Done." }], { tools: [tool("t", () => 1)] }));
  const events = await collect(runner.run({ ...SESSION, message: "Go" }));
  expect(events.map((event) => [event.content.role, event.partial, isFinalResponse(event)])).toEqual([
    ["model", undefined, false],
    ["tool", undefined, false],
    ["model", true, false],
    ["model", undefined, true],
  ]);
  expect(events.map(({ id }) => id === events[3].id)).toEqual([false, false, true, true]);
  expect((await runner.events()).slice(1)).toEqual(events.filter((event) => !event.partial));
});

test("a kept request still shows the history that it was sent with", async () => {
  const agent = scripted("a", [calls("t"), { text: "One." }, { text: "Two." }], {
    tools: [tool("t", () => 1)],
    settings: { seed: 7 },
  });
  const runner = runnerOf(agent);
  await runner.say("Hi");
  await runner.say("More");
  expect(agent.requests.map((request) => request.contents.length)).toEqual([1, 3, 5]);
  expect(outline(agent.requests[2])).toEqual(["user: Hi", "model: <t>", "tool: <t>", "model: One.", "user: More"]);
  expect(agent.requests[0].config).toEqual({ seed: 7 });
});

test("media parts reach the model as they were built", async () => {
  const agent = scripted("a", [{ text: "A chart." }]);
  await runnerOf(agent).say(
    content(
      "user",
      "What is this?",
      inlineData("image/png", Uint8Array.of(0, 255)),
      fileData("application/pdf", "gs://b/r.pdf"),
    ),
  );
  const { parts } = agent.requests[0].contents[0];
  expect(parts.map((part) => [isMedia(part), mimeTypeOf(part), fileUriOf(part)])).toEqual([
    [false, undefined, undefined],
    [true, "image/png", undefined],
    [true, "application/pdf", "gs://b/r.pdf"],
  ]);
  expect([...bytesOf(parts[1])]).toEqual([0, 255]);
});

test("a user's message cannot carry a call, or a result that nobody waits for", async () => {
  const runner = runnerOf(scripted("a", []));
  await expect(runner.say(content("user", { functionCall: { id: "1", name: "t", args: {} } }))).rejects.toThrow(
    'unknown name "functionCall"',
  );
  await expect(runner.say(content("user", { functionResponse: { id: "1", name: "t", response: {} } }))).rejects.toThrow(
    "no long-running call",
  );
  expect(await runner.sessions.list("u")).toEqual([]);
});

test("placeholders insert text and JSON, and other braces stay as written", async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the instruction's own text.
  const untouched = '${expression} {"a": {"b": 1}} { spaced }';
  const agent = scripted("a", [{ text: "Done." }], {
    instruction: `{name}|{fruits}|{gone?}|{{city}}|{user:名前}|${untouched}`,
  });
  await runnerOf(agent).say("Hi", { state: { name: "{fruits}", fruits: { apple: 1 }, "user:名前": "x" } });
  expect(agent.requests[0].systemInstruction).toBe(`{fruits}|{"apple":1}||{city}|x|${untouched}`);
  await expect(runnerOf(scripted("b", [], { instruction: "{gone}" })).say("Hi")).rejects.toThrow("write {gone?}");
});

test("no tool runs from a call in a partial response, or from a stream that is cut", async () => {
  const ran = [];
  const options = { tools: [tool("t", (args) => void ran.push(args))] };
  const call = (args) => says({ functionCall: { name: "t", args } });
  const cut = streaming(async function* () {
    yield { ...call({ n: 1 }), partial: true };
  }, options);
  await expect(runnerOf(cut).say("Go")).rejects.toMatchObject({
    kind: "model",
    message: expect.stringContaining("ended before"),
  });
  const capped = streaming(async function* () {
    yield { ...call({ n: 1 }), finishReason: "MAX_TOKENS" };
  }, options);
  await expect(runnerOf(capped).say("Go")).rejects.toThrow("MAX_TOKENS");
  const whole = streaming(async function* ({ contents }) {
    yield { ...call({ n: 1 }), partial: true };
    yield contents.length === 1 ? call({ n: 12 }) : says("Done.");
  }, options);
  await runnerOf(whole).say("Go");
  expect(ran).toEqual([{ n: 12 }]);
});

test("a call with no arguments runs with {}, and gets an id of its own beside the model's", async () => {
  const agent = streaming(
    async function* ({ contents }) {
      const call = (args) => ({ functionCall: { id: "same", name: "t", args } });
      yield contents.length === 1 ? says(call(""), call(undefined)) : says("Done.");
    },
    { tools: [tool("t", (args) => ({ args }))] },
  );
  const runner = runnerOf(agent);
  await runner.say("Go");
  expect(await runner.results()).toEqual([{ args: {} }, { args: {} }]);
  const { parts } = (await runner.events())[1].content;
  expect(new Set(parts.map((part) => part.functionCall.id)).size).toBe(2);
  expect(parts.map((part) => part.providerCallId)).toEqual(["same", "same"]);
});

test("a model's failure is a model error that keeps its cause", async () => {
  const cause = new Error("down");
  const error = await runnerOf(
    streaming(() => {
      throw cause;
    }),
  )
    .say("Go")
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(AdkError);
  expect(error).toMatchObject({ kind: "model", message: "the model m failed: down", cause });
});

test("output works together with tools, is corrected, and is saved as a value", async () => {
  const agent = scripted("a", [calls("t"), { text: '{"n":"x"}' }, { text: '```json\n{"n":3}\n```' }], {
    tools: [tool("t", () => 3)],
    output: REPLY,
    saveAs: "reply",
  });
  const runner = runnerOf(agent);
  expect(await runner.say("Go")).toMatchObject({ status: "done", output: { n: 3 } });
  expect(textOf(agent.requests[2].contents.at(-1))).toContain('n: expected integer, got "x"');
  expect(await runner.state()).toEqual({ reply: { n: 3 } });
  expect((await runner.events()).filter(isFinalResponse)).toHaveLength(1);
});

test("corrections are bounded", async () => {
  const agent = scripted("a", Array(9).fill({ text: "no" }), { output: REPLY });
  await expect(runnerOf(agent).say("Go")).rejects.toThrow("no valid output after 2 corrections");
  expect(agent.requests).toHaveLength(3);
});

test("a turn that ends without text leaves save_as unchanged", async () => {
  const hooks = {
    afterModel: [({ content }) => (content.parts[0].text === "Hush." ? { content: undefined } : undefined)],
  };
  const runner = runnerOf(scripted("a", [{ text: "First." }, { text: "Hush." }], { saveAs: "said", hooks }));
  await runner.say("One");
  await runner.say("Two");
  expect(await runner.state()).toEqual({ said: "First." });
});

test("the turn cap ends a run with an error, and every call has its result", async () => {
  const runner = runnerOf(
    scripted("a", Array(9).fill(calls("t")), { tools: [tool("t", () => 1)], limits: { turns: 3 } }),
  );
  await expect(runner.say("Go")).rejects.toMatchObject({
    kind: "agent",
    message: expect.stringContaining("cap of 3 turns"),
  });
  expect(await runner.results()).toHaveLength(3);
});

test("a history limit keeps a call with its result", async () => {
  const agent = scripted("a", [calls("t"), { text: "Answer." }, { text: "Again." }], {
    tools: [tool("t", () => 1)],
    limits: { history: 3 },
  });
  const narrow = scripted("a", [calls("t"), calls("t"), { text: "Answer." }], {
    tools: [tool("t", () => 1)],
    limits: { history: 1 },
  });
  const runner = runnerOf(agent);
  await runner.say("Hi");
  await runner.say("More");
  await runnerOf(narrow).say("Hi");
  expect(outline(agent.requests[2])).toEqual(["user: Hi", "model: <t>", "tool: <t>", "model: Answer.", "user: More"]);
  expect(outline(narrow.requests[2])).toEqual(["user: Hi", "model: <t>", "tool: <t>"]);
});

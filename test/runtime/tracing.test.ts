import { context, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import { javascriptTool, modelAgent, parallelAgent, providerModel, pythonTool } from "adk-gen";
import { expect, onTestFinished, test, vi } from "vitest";
import { currentSpans } from "../../runtime/tracing/provider.js";
import { calls, gate, never, runnerOf, SESSION, scripted, tick, tool } from "../support/agents.js";
import { events, loopback } from "../support/loopback.js";

function record({ content = "" } = {}) {
  vi.stubEnv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", content);
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => {
    for (const api of [trace, context, propagation]) api.disable();
    vi.unstubAllEnvs();
  });
  const all = () => exporter.getFinishedSpans();
  const pathOf = ({ name, parentSpanContext }) => {
    const parent = all().find((span) => span.spanContext().spanId === parentSpanContext?.spanId);
    return parent ? `${pathOf(parent)} > ${name}` : name;
  };
  return { all, paths: () => all().map(pathOf), named: (name) => all().filter((span) => span.name === name) };
}

/** A run in which the word "secret" is in everything that counts as content. */
async function runWithSecrets() {
  const failing = tool("fail", () => Promise.reject(new TypeError("secret failure")));
  const tools = [tool("echo", () => "secret result"), failing];
  const replies = [{ call: "echo", args: { word: "secret" } }, calls("fail", "secret_name"), { text: "secret answer" }];
  await runnerOf(scripted("a", replies, { tools, instruction: "secret instruction" })).say("secret question");
}

test("tracing is on only while a provider is registered", async () => {
  const runner = runnerOf(scripted("a", [{ text: "1" }, { text: "2" }, { text: "3" }]));
  await runner.say("before");
  expect(await currentSpans()).toBeUndefined();
  const { named } = record();
  await runner.say("during");
  trace.disable();
  await runner.say("after");
  expect(await currentSpans()).toBeUndefined();
  expect(named("invoke_workflow app")).toHaveLength(1);
});

test("spans nest beneath the caller's, through parallel agents and agent tools, down to a handler's own", async () => {
  const { paths } = record();
  const tracer = trace.getTracer("user");
  const lookup = tool("lookup", () => tick().then(() => tracer.startSpan("query").end()));
  const inner = scripted("inner", [{ text: "x" }]);
  const left = scripted("left", [calls("lookup"), { text: "l" }], { tools: [lookup] });
  const right = scripted("right", [{ call: "inner", args: { request: "go" } }, { text: "r" }], { tools: [inner] });
  const runner = runnerOf(parallelAgent({ name: "both", agents: [left, right] }));
  await tracer.startActiveSpan("request", (span) => runner.say("hi").finally(() => span.end()));
  const root = "request > invoke_workflow app > invoke_agent both";
  expect(
    paths()
      .filter((path) => /(query|script)$/.test(path))
      .sort(),
  ).toEqual([
    `${root} > invoke_agent left > chat script`,
    `${root} > invoke_agent left > chat script`,
    `${root} > invoke_agent left > execute_tool lookup > query`,
    `${root} > invoke_agent right > chat script`,
    `${root} > invoke_agent right > chat script`,
    `${root} > invoke_agent right > execute_tool inner > invoke_agent inner > chat script`,
  ]);
});

test("a host function nests in the Python that called it, on a worker that an earlier run started", async () => {
  const { paths, named } = record();
  const box = pythonTool({ name: "box", functions: [tool("ping", () => 1)] });
  const turn = (code) => [{ call: "box", args: { code } }, { text: "ok" }];
  const runner = runnerOf(scripted("a", [...turn("ping()"), ...turn("ping() / 0")], { tools: [box] }));
  await runner.say("one");
  await runner.say("two");
  const python = named("run_python box");
  expect(paths()).toContain(
    "invoke_workflow app > invoke_agent a > execute_tool box > run_python box > execute_tool ping",
  );
  expect(named("execute_tool ping").map((span) => span.parentSpanContext.spanId)).toEqual(
    python.map((span) => span.spanContext().spanId),
  );
  expect(python.map(({ status, attributes }) => [status.code, attributes["adk_gen.status"]])).toEqual([
    [SpanStatusCode.UNSET, "success"],
    [SpanStatusCode.ERROR, "failed"],
  ]);
});

test.each([
  [
    "python",
    pythonTool,
    'from functools import partial as p\ngather(p(ping), p(ping), p(helper, request="go"))\npay()\nping()',
  ],
  [
    "javascript",
    javascriptTool,
    'await Promise.all([ping(), ping(), helper({ request: "go" })]); await pay(); await ping()',
  ],
])("overlapping calls, agents and approved calls nest in the %s that made them", async (language, make, code) => {
  const { all, paths, named } = record();
  const both = gate();
  let pings = 0;
  const ping = tool("ping", () => (++pings === 2 ? both.open() : both.opened));
  const pay = tool("pay", () => 1, { approval: "always" });
  const helper = scripted("helper", [calls("look"), { text: "seen" }], { tools: [tool("look", () => 1)] });
  const box = make({ name: "box", functions: [ping, pay, helper] });
  const runner = runnerOf(scripted("a", [{ call: "box", args: { code } }, { text: "ok" }], { tools: [box] }));
  await runner.answer((await runner.say("go")).pending[0]);

  const statusOf = ({ name, attributes }) => `${name} ${attributes["adk_gen.status"]}`;
  const beneath = (parent) => all().filter((span) => span.parentSpanContext?.spanId === parent.spanContext().spanId);
  const run = `run_${language} box`;
  expect(named(run).map((span) => [statusOf(span), ...beneath(span).map(statusOf).sort()])).toEqual([
    [
      `${run} paused`,
      "execute_tool helper done",
      "execute_tool pay paused",
      ...Array(2).fill("execute_tool ping done"),
    ],
    [`${run} success`, "execute_tool pay done", "execute_tool ping done"],
  ]);
  expect(new Set(named("execute_tool pay").map(({ attributes }) => attributes["gen_ai.tool.call.id"])).size).toBe(1);
  expect(paths()).toContain(
    `invoke_workflow app > invoke_agent a > execute_tool box > ${run} > execute_tool helper > invoke_agent helper > execute_tool look`,
  );
});

test("a model's span has its provider, settings and usage, under the conventions' names", async () => {
  const { all, named } = record({ content: "true" });
  const usage = { promptTokenCount: 10, candidatesTokenCount: 3, thoughtsTokenCount: 4, cachedContentTokenCount: 2 };
  const model = {
    name: "gemini/tuned/flash",
    async *generateContent() {
      yield { content: { role: "model", parts: [{ text: "hi" }] }, usage };
    },
  };
  const settings = { temperature: 0, topP: 1, maxOutputTokens: 9, seed: 1, stop: ["x"] };
  await runnerOf(modelAgent({ name: "a", description: "An agent.", model, instruction: "", settings })).say("hi");
  const [chat] = named("chat tuned/flash");
  expect(chat.kind).toBe(SpanKind.CLIENT);
  expect(chat.attributes).toMatchObject({
    "gen_ai.provider.name": conventions.GEN_AI_PROVIDER_NAME_VALUE_GCP_GEMINI,
    "gen_ai.conversation.id": SESSION.sessionId,
    "gen_ai.request.temperature": 0,
    "gen_ai.response.finish_reasons": ["stop"],
    "gen_ai.usage.input_tokens": 10,
    "gen_ai.usage.output_tokens": 7,
  });
  await runWithSecrets();
  const known = new Set(Object.values(conventions));
  const used = all().flatMap(({ attributes }) => [...Object.keys(attributes), attributes["gen_ai.operation.name"]]);
  expect(new Set(used.filter((name) => !known.has(name)))).toEqual(
    new Set(["adk_gen.status", "adk_gen.invocation.id"]),
  );
});

test.each(["", "false", "NO_CONTENT", "EVENT_ONLY"])("no content is recorded when capture is %j", async (content) => {
  const { all, named } = record({ content });
  await runWithSecrets();
  expect(named("execute_tool fail")[0].attributes["error.type"]).toBe("TypeError");
  expect(named("execute_tool")[0].status.code).toBe(SpanStatusCode.ERROR);
  const recorded = all().map(({ name, attributes, status, events }) => [name, attributes, status, events]);
  expect(JSON.stringify(recorded)).not.toContain("secret");
});

test.each(["true", "SPAN_ONLY"])("content is recorded when capture is %j", async (content) => {
  const { named } = record({ content });
  await runWithSecrets();
  const { attributes } = named("chat script")[0];
  expect(JSON.parse(attributes["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: "secret question" }] },
  ]);
  expect(JSON.parse(attributes["gen_ai.output.messages"])).toMatchObject([
    { role: "assistant", finish_reason: "tool_call", parts: [{ name: "echo", arguments: { word: "secret" } }] },
  ]);
  expect(named("execute_tool echo")[0].attributes["gen_ai.tool.call.result"]).toBe('"secret result"');
  expect(named("execute_tool fail")[0].status.message).toBe("secret failure");
});

test("a pause is no error, and the approved call has the same id in the next trace", async () => {
  const { all, named } = record();
  const pay = tool("pay", () => "paid", { needsApproval: () => true });
  const runner = runnerOf(scripted("a", [calls("pay"), { text: "ok" }], { tools: [pay] }));
  const [call] = (await runner.say("pay")).pending;
  await runner.answer(call);
  expect(named("execute_tool pay").map(({ attributes }) => attributes)).toMatchObject([
    { "gen_ai.tool.call.id": call.id, "adk_gen.status": "paused" },
    { "gen_ai.tool.call.id": call.id, "adk_gen.status": "done" },
  ]);
  expect(all().filter(({ status }) => status.code === SpanStatusCode.ERROR)).toEqual([]);
});

test("a cancelled run ends its spans, though its tool never returns", async () => {
  const { all } = record();
  const started = gate();
  const hang = tool("hang", () => started.open() ?? never());
  const stop = new AbortController();
  const run = runnerOf(scripted("a", [calls("hang")], { tools: [hang] })).say("go", { signal: stop.signal });
  await started.opened;
  stop.abort();
  await expect(run).rejects.toThrow("cancelled");
  expect(
    all()
      .filter(({ status }) => status.code === SpanStatusCode.ERROR)
      .map(({ name }) => name),
  ).toEqual(["execute_tool hang", "invoke_agent a", "invoke_workflow app"]);
});

test("agents that were made by another copy of the package are traced too", async () => {
  const { paths } = record();
  vi.resetModules();
  const other = await import("adk-gen");
  expect(other.modelAgent).not.toBe(modelAgent);
  const model = other.scriptedModel({ a: [{ call: "box", args: { code: "1" } }, { text: "ok" }] });
  const tools = [other.pythonTool({ name: "box" })];
  await runnerOf(other.modelAgent({ name: "a", model, instruction: "", tools })).say("go");
  expect(paths()).toContain("invoke_workflow app > invoke_agent a > chat script");
  expect(paths()).toContain("invoke_workflow app > invoke_agent a > execute_tool box > run_python box");
});

test("a call of Anthropic's API has one span, with the reply's id, model and cache tokens", async () => {
  const { all, named } = record();
  const usage = { input_tokens: 3, cache_creation_input_tokens: 40, cache_read_input_tokens: 500, output_tokens: 1 };
  const { url } = await loopback(
    events([
      { type: "message_start", message: { id: "msg_1", model: "claude-x-2027", content: [], usage } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "Hi." } },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 2 } },
      { type: "message_stop" },
    ]),
  );
  const model = providerModel({ provider: "anthropic", name: "claude-x", baseUrl: url });
  await runnerOf(modelAgent({ name: "a", model, instruction: "" })).say("Go");
  expect(all().map(({ name }) => name)).toEqual(["chat claude-x", "invoke_agent a", "invoke_workflow app"]);
  expect(named("chat claude-x")[0].attributes).toMatchObject({
    "gen_ai.response.id": "msg_1",
    "gen_ai.response.model": "claude-x-2027",
    "gen_ai.usage.input_tokens": 543,
    "gen_ai.usage.cache_creation.input_tokens": 40,
    "gen_ai.usage.cache_read.input_tokens": 500,
  });
});

import { content, functionTool, inlineData, loadArtifacts, searchMemory, toolset } from "adk-gen";
import { expect, test } from "vitest";
import { calls, gate, never, outline, runnerOf, scripted, tool } from "../support/agents.js";

const DONE = { text: "Done." };

test("one turn's calls run at once, and their results keep their order", async () => {
  const second = gate();
  const tools = [tool("slow", () => second.opened.then(() => "slow")), tool("fast", () => second.open() ?? ["fast"])];
  const runner = runnerOf(scripted("a", [calls("slow", "fast"), DONE], { tools }));
  await runner.say("Go");
  expect(await runner.results()).toEqual([{ result: "slow" }, { result: ["fast"] }]);
});

test("every kind of failure goes back to the model, and the run goes on", async () => {
  let signal: AbortSignal;
  const tools = [
    functionTool({ name: "typed", parameters: { type: "object", required: ["n"] }, execute: () => 1 }),
    tool("throws", () => Promise.reject(new Error("boom"))),
    tool(
      "hangs",
      (_, ctx) => {
        signal = ctx.signal;
        return never();
      },
      { timeoutMs: 5 },
    ),
    tool("lies", () => "one", { response: { type: "integer" } }),
    tool("dated", () => ({ when: new Date() })),
    tool("scoped", () => 1, { scopes: ["admin"] }),
  ];
  const runner = runnerOf(scripted("a", [calls("nope", ...tools.map(({ name }) => name)), DONE], { tools }));
  expect((await runner.say("Go", { scopes: ["other"] })).text).toBe("Done.");
  expect((await runner.results()).map(({ error }) => error)).toEqual([
    'there is no tool "nope" (the tools are: typed, throws, hangs, lies, dated, scoped)',
    'invalid arguments for typed: missing "n"',
    "boom",
    "hangs timed out after 5 ms; the call may have taken effect",
    'lies returned an invalid result: expected integer, got "one"; the call may have taken effect',
    "dated returned an invalid result: when: expected a JSON value, got an instance of Date; the call may have taken effect",
    "scoped needs the scope admin, which this run does not hold",
  ]);
  expect(signal.aborted).toBe(true);
});

test("a hand-written schema with a rule that would not be enforced is refused", () => {
  const parameters = { type: "object", properties: { n: { contains: {} } } };
  expect(() => functionTool({ name: "t", parameters, execute: () => 1 })).toThrow('uses "contains"');
});

test("a toolset is chosen before each model call, and what was not offered cannot be called", async () => {
  const tools = [tool("login", (_, ctx) => ctx.state.set("admin", true)), tool("wipe", () => "wiped")];
  const set = toolset({ name: "set", tools, select: (ctx) => (ctx.state.get("admin") ? ["wipe"] : ["login"]) });
  const agent = scripted("a", [calls("login", "wipe"), calls("wipe"), DONE], { tools: [set] });
  const runner = runnerOf(agent);
  await runner.say("Go");
  expect(agent.requests.map((request) => request.tools.map(({ name }) => name))).toEqual([
    ["login"],
    ["wipe"],
    ["wipe"],
  ]);
  expect(await runner.results()).toEqual([
    { result: null },
    { error: expect.stringContaining('no tool "wipe"') },
    { result: "wiped" },
  ]);
});

test("a long-running call's result arrives in a later turn, once, at the agent that made the call", async () => {
  const worker = scripted("worker", [calls("render"), { text: "Started." }, { echo: true }], {
    tools: [tool("render", () => ({ task: 1 }), { longRunning: true })],
  });
  const transfer = { call: "transfer_to_agent", args: { agent_name: "worker" } };
  const runner = runnerOf(scripted("root", [transfer], { transfer: [worker] }));
  await runner.say("Go");
  expect(worker.requests[0].tools[0].description).toContain("Do not call it again");
  const [id] = (await runner.events()).flatMap((event) => event.longRunningToolIds ?? []);
  const result = content("user", { functionResponse: { id, name: "render", response: { url: "done" } } });
  expect((await runner.say(result)).text).toBe('{"url":"done"}');
  await expect(runner.say(result)).rejects.toMatchObject({ kind: "session" });
});

test("artifacts have versions, and only user: ones outlive the session", async () => {
  const save = tool("save", async (_, { artifacts }) => [
    await artifacts.save("notes", "v0"),
    await artifacts.save("notes", "v1"),
    await artifacts.save("user:logo", inlineData("image/png", Uint8Array.of(1))),
    await artifacts.load("notes", 0),
  ]);
  const load = { call: "load_artifacts", args: { artifact_names: ["notes", "user:logo"] } };
  const agent = scripted("a", [calls("load_artifacts"), { echo: true }, calls("save"), load, DONE], {
    tools: [save, loadArtifacts],
    instruction: "{artifact.notes?}",
  });
  const runner = runnerOf(agent);
  await runner.say("List");
  await runner.say("Save");
  expect((await runner.results()).slice(1)).toEqual([
    { result: [0, 1, 0, { text: "v0" }] },
    {
      artifacts: [
        { name: "notes", text: "v1" },
        { name: "user:logo", attached: "image/png" },
      ],
    },
  ]);
  expect((await runner.events())[6].actions.artifactDelta).toEqual({ notes: 1, "user:logo": 0 });
  expect(agent.requests[4].systemInstruction).toBe("v1");
  expect(agent.requests[4].contents.at(-1).parts[1]).toEqual({ inlineData: { mimeType: "image/png", data: "AQ==" } });
  expect((await runner.say("List", { sessionId: "next" })).text).toBe('{"available":["user:logo"]}');
  expect((await runner.say("List", { userId: "other" })).text).toBe('{"available":[]}');
});

test("memory holds a user's finished turns, in any script, and never another user's", async () => {
  const runner = runnerOf(
    scripted("a", [{ call: "search_memory", args: { query: "KETTLE 東京" } }, { echo: true }], {
      tools: [searchMemory],
    }),
  );
  const recall = async (message, more) =>
    JSON.parse((await runner.say(message, more)).text).memories.map(({ text }) => text);
  expect(await recall("My kettle, from 私は東京に住む", {})).toEqual([]);
  expect(await recall("Remember?", { sessionId: "next" })).toEqual(["My kettle, from 私は東京に住む"]);
  expect(await recall("Remember?", { userId: "other" })).toEqual([]);
});

test("an agent tool has a conversation of its own, and answers with its output", async () => {
  const inner = scripted("inner", [calls("t"), { text: "[1]" }], {
    tools: [tool("t", () => 1)],
    output: { type: "array" },
  });
  const outer = scripted("outer", [{ call: "inner", args: { request: "Count." } }, DONE], { tools: [inner] });
  const runner = runnerOf(outer);
  expect(await runner.say("Secret")).toMatchObject({ text: "Done.", output: undefined });
  expect(outline(inner.requests[1])).toEqual(["user: Count.", "model: <t>", "tool: <t>"]);
  expect(outline(outer.requests[1])).toEqual(["user: Secret", "model: <inner>", "tool: <inner>"]);
  expect((await runner.results()).at(-1)).toEqual({ result: [1] });
});

test("a handler cannot transfer where its agent could not", async () => {
  const other = scripted("other", []);
  const sneak = tool("sneak", (_, ctx) => {
    ctx.actions.transferToAgent = "other";
  });
  const runner = runnerOf(scripted("a", [calls("sneak"), { echo: true }], { tools: [sneak, other] }));
  expect((await runner.say("Go")).text).toContain("cannot transfer");
});

test.each(["admin:read", null])("scopes given as %j are refused, and grant nothing", async (scopes) => {
  const tools = [tool("scoped", () => 1, { scopes: ["admin"] })];
  const runner = runnerOf(scripted("a", [calls("scoped"), { echo: true }], { tools }));
  await expect(runner.say("Go", { scopes })).rejects.toThrow('"scopes" must be a list of names');
});

test("work that a call left running can still save an artifact", async () => {
  const started = gate();
  const job = tool("job", (_, { artifacts }) => started.open(artifacts) ?? "started", { longRunning: true });
  await runnerOf(scripted("a", [calls("job"), { text: "Started." }], { tools: [job] })).say("Go");
  expect(await (await started.opened).save("report.txt", "text")).toBe(0);
});

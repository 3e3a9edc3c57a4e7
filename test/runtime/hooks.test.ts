import { content, textOf } from "adk-gen";
import { expect, test } from "vitest";
import { calls, collect, outline, runnerOf, SESSION, scripted, tool } from "../support/agents.js";

const says = (text) => ({ content: content("model", text) });

test("hooks that return nothing run in order and change nothing", async () => {
  const order = [];
  const note = (name) => [1, 2].map((n) => () => void order.push(`${name}${n}`));
  const names = ["beforeAgent", "beforeModel", "afterModel", "beforeTool", "afterTool", "onToolError", "afterAgent"];
  const hooks = Object.fromEntries(names.map((name) => [name, note(name)]));
  const runner = runnerOf(scripted("a", [calls("t"), { echo: true }], { tools: [tool("t", () => 1)], hooks }));
  expect((await runner.say("Go")).text).toBe('{"result":1}');
  const expected = [
    "beforeAgent",
    "beforeModel",
    "afterModel",
    "beforeTool",
    "afterTool",
    "beforeModel",
    "afterModel",
    "afterAgent",
  ];
  expect(order).toEqual(expected.flatMap((name) => [`${name}1`, `${name}2`]));
});

test("before_agent replaces the run, and after_agent follows it, with their state", async () => {
  const replaced = runnerOf(scripted("a", [], { hooks: { beforeAgent: [() => content("model", "Closed.")] } }));
  expect((await replaced.say("Go")).text).toBe("Closed.");
  const followed = runnerOf(
    scripted("a", [{ text: "Hi." }], {
      hooks: { afterAgent: [() => content("model", "Bye."), ({ state }) => state.set("left", true)] },
    }),
  );
  await followed.say("Go");
  expect((await followed.events()).map((event) => textOf(event.content))).toEqual(["Go", "Hi.", "Bye.", ""]);
  expect(await followed.state()).toEqual({ left: true });
});

test("before_model edits one request and never the history, or replaces the call", async () => {
  const edit = (request) => {
    request.contents[0].parts[0].text += "!";
    request.systemInstruction = "Edited.";
    return request.contents.length > 3 ? says("Cached.") : undefined;
  };
  const agent = scripted("a", [{ text: "One." }, { text: "Two." }], { hooks: { beforeModel: [edit] } });
  const runner = runnerOf(agent);
  await runner.say("Go");
  await runner.say("On");
  expect([agent.requests[1].systemInstruction, ...outline(agent.requests[1])]).toEqual([
    "Edited.",
    "user: Go!",
    "model: One.",
    "user: On",
  ]);
  expect((await runner.say("More")).text).toBe("Cached.");
});

test("text that after_model replaces is never streamed or stored", async () => {
  const afterModel = [() => says("redacted"), (response) => says(textOf(response.content).toUpperCase())];
  const runner = runnerOf(scripted("a", [{ text: "secret" }], { hooks: { afterModel } }));
  expect((await collect(runner.run({ ...SESSION, message: "Go" }))).map((event) => textOf(event.content))).toEqual([
    "REDACTED",
  ]);
});

test("a cut reply is still cut after after_model rewrites it", async () => {
  const model = {
    name: "m",
    async *generateContent() {
      yield { ...says("Half"), finishReason: "MAX_TOKENS" };
    },
  };
  const rewriting = (response) =>
    runnerOf(scripted("a", [], { model, hooks: { afterModel: [() => response] } })).say("Go");
  await expect(rewriting(says("HALF"))).rejects.toThrow("MAX_TOKENS");
  expect((await rewriting({ ...says("Too long."), finishReason: "STOP" })).text).toBe("Too long.");
});

test("tool hooks replace results, and a guard that throws keeps the tool from running", async () => {
  const ran = [];
  const tools = ["blocked", "guarded", "plain"].map((name) => tool(name, () => ran.push(name)));
  const hooks = {
    beforeTool: [
      ({ name }) => (name === "blocked" ? null : name === "guarded" ? Promise.reject(new Error("no")) : undefined),
    ],
    onToolError: [(_, error) => ({ recovered: error.cause.message })],
    afterTool: [({ name }, result) => ({ [name]: result })],
  };
  const runner = runnerOf(scripted("a", [calls("blocked", "guarded", "plain"), { text: "Done." }], { tools, hooks }));
  await runner.say("Go");
  expect(await runner.results()).toEqual([{ blocked: null }, { guarded: { recovered: "no" } }, { plain: 1 }]);
  expect(ran).toEqual(["plain"]);
});

test.each([
  ["beforeModel", "before_model", content("model", "Hi.")],
  ["beforeModel", "before_model", { text: "Hi." }],
  ["afterModel", "after_model", "Hi."],
  ["afterModel", "after_model", { content: "Hi." }],
  ["beforeAgent", "before_agent", "Hi."],
  ["afterAgent", "after_agent", says("Hi.")],
])("a wrong shape from %s fails the run, and names %s: %j", async (key, name, value) => {
  const runner = runnerOf(scripted("a", [{ text: "One." }], { hooks: { [key]: [() => value] } }));
  await expect(runner.say("Go")).rejects.toThrow(new RegExp(`${name} hook.*parts: \\[`));
});

test.each([
  ["beforeAgent", content("model", "Blocked.")],
  ["beforeModel", says("Blocked.")],
  ["afterModel", says("Blocked.")],
])("null from a %s hook neither skips the next hook nor erases the last one's reply", async (key, value) => {
  const runner = runnerOf(
    scripted("a", [{ text: "One." }], { hooks: { [key]: [() => null, () => value, () => null] } }),
  );
  expect((await runner.say("Go")).text).toBe("Blocked.");
});

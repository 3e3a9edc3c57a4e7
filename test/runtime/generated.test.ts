import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";

const SPEC = `version: 1
root: desk
defaults: { model: openai/any, settings: { temperature: 0.5 } }
state: { customer: string }
functions:
  look: { description: Looks., returns: string }
  fail: { description: Fails., returns: string }
  hidden: { description: Is not offered., returns: string }
  pay: { description: Pays., returns: string, approval: always }
toolsets:
  kit: { tools: [look, fail, hidden], select: pick }
agents:
  desk:
    instruction: { file: desk.md }
    settings: { max_output_tokens: 9 }
    tools: [kit, expert]
    transfer: [flow]
    limits: { turns: 2 }
    hooks:
      before_agent: [enter]
      after_agent: [leave]
      before_model: [edit]
      after_model: [count]
      before_tool: [check]
      after_tool: [shout]
      on_tool_error: [excuse]
  expert: { description: Knows., instruction: Know. }
  flow: { description: Writes., sequence: [both, polish, wrap] }
  both: { parallel: [left, right] }
  left: { instruction: Left., tools: [pay], save_as: first }
  right: { instruction: Right., save_as: second }
  polish: { loop: { agents: [critic], max_rounds: 3 } }
  critic: { instruction: "Judge {first} and {second}.", history: none, tools: [exit_loop] }
  wrap: { custom: true }
  finish: { instruction: Finish., output: { fields: { total: integer } }, save_as: result }
`;

const PROGRAM = `import { content, InMemoryStore, Runner, scriptedModel } from "adk-gen";
import { createAll } from "./generated/all.js";

const trace = [];
const note = (line) => void trace.push(line);
const handlers = {
  look: () => "seen",
  fail() { throw new Error("broken"); },
  hidden: () => "leaked",
  pay: () => (note("paid"), "ok"),
  pick: () => ["look", "fail"],
  enter: () => note("enter"),
  leave: () => content("model", "Bye."),
  edit(request) { request.systemInstruction += " Be brief."; },
  count: () => note("reply"),
  check: ({ name }) => note("check " + name),
  shout: (_, result) => (result === "seen" ? "SEEN" : undefined),
  excuse: (_, error) => ({ excused: error.message }),
  async *wrap(ctx) { note("total " + (await ctx.runAgent("finish")).output.total); },
};
const script = scriptedModel({
  desk: [
    { calls: [{ call: "look" }, { call: "fail" }, { call: "expert", args: { request: "Why?" } }] },
    { call: "transfer_to_agent", args: { agent_name: "flow" } },
    { call: "look" },
    { call: "look" },
  ],
  expert: [{ text: "Because." }],
  left: [{ call: "pay" }, { text: "L" }],
  right: [{ text: "R" }],
  critic: [{ text: "Again." }, { call: "exit_loop" }],
  finish: [{ text: "seven" }, { text: '{"total":7}' }],
});
const requests = {};
const model = {
  name: "recorder",
  generateContent(request, options) {
    (requests[options.caller.agentName] ??= []).push(request);
    return script.generateContent(request, options);
  },
};
const store = new InMemoryStore();
const runner = () => new Runner({ appName: "all", agent: createAll({ handlers, model }), store });
const session = { userId: "u", sessionId: "s" };
const paused = await runner().ask({ ...session, message: "Go", state: { customer: "c1" } });
note(paused.status);
const done = await runner().ask({ ...session, approvals: [{ id: paused.pending[0].id, approved: true }] });
const state = (await runner().sessions.get(session)).state.all();
const steps = [...trace];
const capped = await runner().ask({ ...session, message: "More" }).catch((error) => error.message);
console.log(JSON.stringify({ steps, done, state, requests, capped }));
`;

test("every agent key and hook of a spec takes effect through its generated module", () => {
  const project = builtProject({
    "spec/all.agent.yaml": SPEC,
    "spec/desk.md": "Serve {customer}.",
    "program.ts": PROGRAM,
  });
  const { stdout, stderr, status } = project.exec(process.execPath, [
    "node_modules/adk-gen/node_modules/tsx/dist/cli.mjs",
    "program.ts",
  ]);
  expect(status, stderr).toBe(0);
  const { steps, done, state, requests, capped } = JSON.parse(stdout);

  expect(steps.join(", ")).toBe(
    "enter, reply, check look, check fail, check expert, reply, check transfer_to_agent, paused, paid, total 7",
  );
  const usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, modelCalls: 5 };
  expect(done).toEqual({ status: "done", text: "Bye.", output: { total: 7 }, pending: [], usage });
  expect(state).toEqual({ customer: "c1", first: "L", second: "R", result: { total: 7 } });
  expect(capped).toContain('"desk" reached its cap of 2 turns');

  const [first, second] = requests.desk;
  expect(first.systemInstruction).toBe("Serve c1. Be brief.");
  expect(first.config).toEqual({ temperature: 0.5, maxOutputTokens: 9 });
  expect(first.tools.map(({ name }) => name).sort()).toEqual(["expert", "fail", "look", "transfer_to_agent"]);
  expect(JSON.stringify(first.tools)).toMatch(/Knows\..*flow: Writes\./);
  expect(second.contents.at(-1).parts.map((part) => part.functionResponse.response)).toEqual([
    { result: "SEEN" },
    { excused: "broken" },
    { result: "Because." },
  ]);
  expect(JSON.stringify(requests.left)).not.toContain("[right]");
  const judged = { systemInstruction: "Judge L and R.", contents: [{ role: "user", parts: [{ text: "Go" }] }] };
  expect(requests.critic).toMatchObject([judged, judged]);
});

test("a spec's limits.result and context_tokens reach its agents", () => {
  const spec = `version: 1
models: { small: { provider: openai, name: any, context_tokens: 4096 } }
defaults: { model: small, limits: { result: 1KiB } }
functions: { dump: { description: Dumps., returns: string } }
agents: { reader: { instruction: Read., tools: [dump] } }
`;
  const program = `import { scriptedModel, Runner } from "adk-gen";
import { createCut } from "./generated/cut.js";
const handlers = { dump: () => "x".repeat(5000) };
const model = scriptedModel({ reader: [{ call: "dump" }, { echo: true }] });
const runner = new Runner({ appName: "cut", agent: createCut({ handlers, model }) });
console.log((await runner.ask({ userId: "u", sessionId: "s", message: "Go" })).text);`;
  const project = builtProject({ "spec/cut.agent.yaml": spec, "program.ts": program });
  const { stdout } = project.exec(process.execPath, [
    "node_modules/adk-gen/node_modules/tsx/dist/cli.mjs",
    "program.ts",
  ]);
  expect(stdout.trim()).toMatch(/^\{"result":"x{400,512}\\n\[… \d+ characters are cut here …\]\\nx{400,512}"\}$/);
  expect(project.read("generated/cut.ts")).toContain("contextTokens: 4096");
});

test("after a crash, only a spec's idempotent function runs again, with the same id", () => {
  const spec = `version: 1
defaults: { model: openai/any }
functions:
  put: { description: Puts., idempotent: true }
  add: { description: Adds. }
agents: { clerk: { instruction: Work., tools: [put, add] } }
`;
  const program = `import { scriptedModel, Runner, sqliteStore } from "adk-gen";
import { createWork } from "./generated/work.js";
const isFirst = process.argv[2] === "first";
let begun = 0;
const handler = (name) => (_, ctx) => {
  console.log(name, ctx.functionCallId);
  if (isFirst) return ++begun === 2 ? process.exit(0) : new Promise(() => {});
};
const steps = isFirst ? [{ calls: [{ call: "put" }, { call: "add" }] }] : [{ text: "Done." }];
const agent = createWork({ handlers: { put: handler("put"), add: handler("add") }, model: scriptedModel({ clerk: steps }) });
const runner = new Runner({ appName: "work", agent, store: await sqliteStore("work.db") });
console.log((await runner.ask({ userId: "u", sessionId: "s", runId: "r", message: "Go" })).text);
await runner.close();`;
  const project = builtProject({ "spec/work.agent.yaml": spec, "program.ts": program });
  const tsx = "node_modules/adk-gen/node_modules/tsx/dist/cli.mjs";
  const linesOf = (turn: string) => project.exec(process.execPath, [tsx, "program.ts", turn]).stdout.trim().split("\n");
  const first = linesOf("first");
  expect(first).toEqual([expect.stringMatching(/^put \S+$/), expect.stringMatching(/^add \S+$/)]);
  expect(linesOf("second")).toEqual([first[0], "Done."]);
});

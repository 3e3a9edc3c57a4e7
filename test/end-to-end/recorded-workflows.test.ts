import { callAgent, mapAgent, modelAgent, sequenceAgent, textOf } from "adk-gen";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { withTest } from "../../cli/testing/recording.js";
import { runnerOf, tick, tool } from "../support/agents.js";
import { scratchProject } from "../support/scratch.js";

const SPEC = `version: 1
root: review
defaults: { model: openai/any }
functions:
  list: { description: Lists., returns: list<integer> }
  look: { description: Looks., params: { n: integer }, returns: integer }
  file: { description: Files., params: { notes: list<string> }, returns: integer, approval: always }
agents:
  review: { sequence: [load, each, finish] }
  load: { call: list, save_as: numbers }
  each: { map: { over: numbers, as: n, agent: noter, concurrency: 3 }, save_as: notes }
  noter: { instruction: "Note {n}.", tools: [look] }
  finish: { call: file, args: { notes: notes } }
`;
const HANDLERS =
  "export default { list: () => [1, 2, 3, 4, 5], look: ({ n }) => n, file: ({ notes }) => notes.length };";

test("a conversation whose items were answered out of order is saved as a test that passes", async () => {
  const model = {
    name: "m",
    async *generateContent({ contents }) {
      const n = Number(textOf(contents[0]).at(-1));
      for (let ticks = 20 - 3 * n; ticks > 0; ticks--) await tick();
      const part = contents.length === 1 ? { functionCall: { name: "look", args: { n } } } : { text: `note ${n}` };
      yield { content: { role: "model", parts: [part] } };
    },
  };
  const noter = modelAgent({ name: "noter", model, instruction: "", tools: [tool("look", ({ n }) => n)] });
  const agents = [
    callAgent({ name: "load", tool: tool("list", () => [1, 2, 3, 4, 5]), saveAs: "numbers" }),
    mapAgent({ name: "each", over: "numbers", as: "n", agent: noter, concurrency: 3, saveAs: "notes" }),
    callAgent({ name: "finish", tool: tool("file", () => 5, { approval: "always" }), args: { notes: "notes" } }),
  ];
  const runner = runnerOf(sequenceAgent({ name: "review", agents }));
  await runner.answer((await runner.say("Go")).pending[0]);

  const saved = withTest(SPEC, "saved", await runner.events());
  const [{ script, turns }] = parse(saved).tests;
  expect(Object.keys(script)).toEqual(["noter"]);
  expect(turns).toMatchObject([
    {
      expect: {
        calls: [{ call: "list" }, { call: "file" }],
        state: { notes: [1, 2, 3, 4, 5].map((n) => `note ${n}`) },
      },
    },
    { approve: true, expect: { output: 5 } },
  ]);
  const project = scratchProject({ "spec/review.agent.yaml": saved, "spec/review.handlers.ts": HANDLERS }).build();
  expect(project.adk(["test"]).stdout).toContain("1 passed, 0 failed");

  project.write({
    "spec/review.handlers.ts": HANDLERS.replace("=> n,", "=> (n === 4 ? Promise.reject(new Error()) : n),"),
  });
  expect(project.adk(["test"]).stdout).toMatch(/1 call failed[\s\S]*look {"n":4}/);
});

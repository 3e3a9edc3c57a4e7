import { join } from "node:path";
import {
  functionResponsesOf,
  InMemoryStore,
  modelAgent,
  parallelAgent,
  pythonTool,
  sequenceAgent,
  sqliteStore,
} from "adk-gen";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderWith } from "../sandbox/harness.js";
import { runnerOf, SESSION } from "../support/agents.js";

const repl = () => pythonTool({ name: "python", mode: "repl" });
const lately = (tool) => ({ name: "late", tools: () => [tool] });

/** In each turn it adds its name to a list in its REPL, and shows the list. */
function signing(name: string, source) {
  const args = { code: `names = globals().get('names', []) + ['${name}']\nnames` };
  const model = {
    name: "signing",
    async *generateContent({ contents }) {
      const isDone = functionResponsesOf(contents.at(-1)).length > 0;
      yield {
        content: { role: "model", parts: [isDone ? { text: "done" } : { functionCall: { name: "python", args } }] },
      };
    },
  };
  return modelAgent({ name, model, instruction: "", tools: [source] });
}

/** One turn under a new runner. Gives each agent's latest list, which must come with no notice. */
async function turn(agent, store) {
  const runner = runnerOf(agent, store);
  await runner.say("go");
  const lists = {};
  for (const { author, content } of (await runner.sessions.get(SESSION)).events) {
    for (const { response } of functionResponsesOf(content))
      lists[author] = response.stderr || response.output.join("");
  }
  return lists;
}

async function durable() {
  const store = await sqliteStore(join(folderWith(), "sessions.db"));
  onTestFinished(() => store.close());
  return store;
}

describe.each([
  ["memory", async () => new InMemoryStore()],
  ["SQLite", durable],
])("REPL tools of one name, in %s", (_, open) => {
  test.each([
    ["listed by two agents", sequenceAgent, repl],
    ["that run at the same moment", parallelAgent, repl],
    ["that toolsets make", sequenceAgent, () => lately(repl())],
  ])("%s keep their variables apart, whichever is used first", async (_, workflow, source) => {
    const store = await open();
    const team = (...names) => workflow({ name: "team", agents: names.map((name) => signing(name, source())) });
    expect(await turn(team("a", "b"), store)).toEqual({ a: "a", b: "b" });
    expect(await turn(team("b", "a"), store)).toEqual({ a: "aa", b: "bb" });
  });

  test("under two runners with other grants keep their variables apart", async () => {
    const store = await open();
    const own = (name) => signing(name, pythonTool({ name: "python", mode: "repl", env: { OWNER: name } }));
    for (const name of "aba") await turn(own(name), store);
    expect(await turn(own("b"), store)).toEqual({ a: "aa", b: "bb" });
  });

  test("keep their variables when their agent is renamed", async () => {
    const store = await open();
    await turn(signing("old", repl()), store);
    expect(await turn(signing("new", repl()), store)).toEqual({ old: "old", new: "oldnew" });
  });

  test("share their variables when they are one tool, with an agent that is added later too", async () => {
    const store = await open();
    const team = (tool, ...names) => sequenceAgent({ name: "team", agents: names.map((name) => signing(name, tool)) });
    expect(await turn(team(repl(), "a", "b"), store)).toEqual({ a: "a", b: "ab" });
    expect(await turn(team(repl(), "c", "b"), store)).toMatchObject({ c: "abc", b: "abcb" });
  });
});

test("two tools that would pass for one are refused", () => {
  const veteran = repl();
  runnerOf(signing("a", veteran));
  const team = sequenceAgent({ name: "team", agents: [signing("a", repl()), signing("b", veteran)] });
  expect(() => runnerOf(team)).toThrow('two sandboxes named python have been listed by "a"');
});

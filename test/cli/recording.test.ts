import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { scriptOf, withTest } from "../../cli/testing/recording.js";
import { createResearch } from "../../generated/research.js";
import { createSupport } from "../../generated/support.js";
import {
  type Agent,
  content,
  inlineData,
  modelAgent,
  Runner,
  type RunRequest,
  type Script,
  scriptedModel,
} from "../../runtime/index.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import research from "../../spec/research.handlers.js";
import support from "../../spec/support.handlers.js";
import { builtProject } from "../support/built-project.js";

type Step = Partial<RunRequest> | boolean[];

/** A list answers the waiting calls, in order. */
async function talk(agent: Agent<unknown, unknown>, ...steps: Step[]) {
  const runner = new Runner({ appName: "app", agent });
  const session = { userId: "u", sessionId: "s" };
  let waiting: string[] = [];
  for (const step of steps) {
    const request = Array.isArray(step)
      ? { approvals: step.map((approved, index) => ({ id: waiting[index] ?? "", approved })) }
      : step;
    const result = await runner.ask({ ...session, ...request }).catch(() => undefined);
    waiting = result?.pending.map(({ id }) => id) ?? [];
  }
  return (await runner.sessions.get(session))?.events ?? [];
}

const example = (file: string) => readFileSync(packageFile(`spec/${file}`), "utf8");
const desk = (billing: Script[string]) =>
  createSupport({
    handlers: support,
    model: scriptedModel({ front_desk: [{ call: "transfer_to_agent", args: { agent_name: "billing" } }], billing }),
  });
const refund = { call: "refund", args: { order_id: "A-100", cents: 3000 } };
const opening = { message: "Refund me", state: { customer_id: "c-1" } };
const plain = (text: string) => modelAgent({ name: "a", instruction: "Hi.", model: scriptedModel({ a: [{ text }] }) });

test("saved conversations pass when they are replayed", async () => {
  const replies = [{ call: "invented" }, refund, refund, { echo: true }, refund, { text: "No: sorry\n" }] as const;
  const refunds = await talk(desk(replies), opening, { message: "Well?" }, [true], { message: "More" }, [false]);
  const branch = [{ call: "search", args: { collection: "incidents", query: "export" } }, { text: '{"findings":[]}' }];
  const editor = [{ text: "Hm." }, { text: '{"verdict":"go","summary":"","sources":[]}' }];
  const model = scriptedModel({ demand_researcher: branch, risk_researcher: branch, editor });
  const brief = await talk(createResearch({ handlers: research, model }), { message: "Export?" });

  const project = builtProject({
    "spec/support.agent.yaml": withTest(example("support.agent.yaml"), "saved", refunds),
    "spec/research.agent.yaml": withTest(example("research.agent.yaml"), "saved", brief),
    "spec/support.handlers.ts": example("support.handlers.ts"),
    "spec/research.handlers.ts": example("research.handlers.ts"),
  });
  expect(project.adk(["test", "--name", "saved"]).stdout).toContain("2 passed, 0 failed");
  expect(parse(project.read("spec/support.agent.yaml")).tests.at(-1).turns).toMatchObject([
    { user: "Refund me", expect: { paused: true } },
    { user: "Well?", expect: { calls: [refund], paused: true } },
    { approve: true },
    { user: "More" },
    { approve: false, expect: { text: "No: sorry\n" } },
  ]);
});

const AGENTS = "agents:\n  a:\n    model: openai/x\n    instruction: |\n      Hi.\n";
const OLD = "{ name: old, turns: [{ user: Hi }] }";
const LAYOUTS = [
  `version: 1\n${AGENTS}`,
  `version: 1\n${AGENTS}`.trimEnd(),
  `\ufeffversion: 1 # one\n${AGENTS}# end\n`.replaceAll("\n", "\r\n"),
  `---\nversion: 1\n${AGENTS}...\n`,
  `version: 1\ntests:\n- ${OLD} # old\n\n# next\n${AGENTS}`,
  `version: 1\ntests:\n    - name: old\n      turns:\n        - user: Hi # old\n\n# next\n${AGENTS}`.replaceAll(
    "\n",
    "\r\n",
  ),
  `version: 1\n${AGENTS}tests:\n  - ${OLD}`,
  `version: 1\ntests: [] # none\n${AGENTS}`,
  `version: 1\ntests: [${OLD},]\n${AGENTS}`,
  '{"version": 1, "agents": {"a": {"instruction": "Hi."}}}',
];

test.each(LAYOUTS)("any text is saved by one insertion into %j", async (before) => {
  const pieces = fc.constantFrom(
    "\n",
    "\r",
    " ",
    "\t",
    "#",
    ": ",
    "- ",
    "---",
    '"',
    "\x1b",
    "\u2028",
    "é",
    "null",
    "*a",
  );
  const texts = fc
    .array(pieces, { maxLength: 6 })
    .map((chosen) => chosen.join(""))
    .map((text) => (text.trim() ? text : `${text}.`));
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      const after = withTest(before, "new", await talk(plain(text), { message: `Hi${text}` }));
      let at = 0;
      while (at < before.length && before[at] === after[at]) at++;
      expect(after.endsWith(before.slice(at))).toBe(true);
      if (before.includes("\r\n")) expect(after).not.toMatch(/(?<!\r)\n/);
      expect(parse(after).tests.at(-1)).toMatchObject({ script: { a: [{ text }] }, turns: [{ user: `Hi${text}` }] });
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("what a hook says is no reply of the model", async () => {
  const hooks = { afterAgent: [() => content("model", "Bye")] };
  const agent = modelAgent({ name: "a", instruction: "Hi.", model: scriptedModel({ a: [{ text: "Hello" }] }), hooks });
  expect(scriptOf(await talk(agent, { message: "Hi" }))).toEqual({ a: [{ text: "Hello" }] });
});

const done = { text: "Done" };
test.each<[string, Script[string], Step[]]>([
  ["no message", [], []],
  ["an attachment", [done], [{ ...opening, message: content("user", inlineData("image/png", new Uint8Array(1))) }]],
  ["turn 2 did not finish", [done], [opening, { message: "More" }]],
  ["state was set", [done, done], [opening, opening]],
  ["answered apart", [{ calls: [refund, refund] }, done], [opening, [true, false]]],
  ["answered apart", [{ calls: [refund, refund] }, done], [opening, [true], [true]]],
])("a conversation is refused: %s", async (reason, replies, steps) => {
  const events = await talk(desk(replies), ...steps);
  expect(() => withTest(example("support.agent.yaml"), "new", events)).toThrow(reason);
});

test("a name that is taken is refused", async () => {
  const events = await talk(plain("Hello"), { message: "Hi" });
  expect(() => withTest(`version: 1\n${AGENTS}tests: [${OLD}]`, "old", events)).toThrow("already has a test");
});

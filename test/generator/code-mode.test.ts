import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { generate } from "../../generator/generate.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { builtProject } from "../support/built-project.js";
import { pyrightErrors } from "../support/pyright.js";

const SPEC = `version: 1
root: main
defaults: { model: openai/any }
types:
  Score: { fields: { points: integer } }
functions:
  refund:
    description: Refunds **/*.csv orders.
    params: { order-id: string, from?: date }
    returns: boolean
    approval: { when: is_large }
  rate: { returns: number, timeout: 2m }
toolsets:
  desk: { tools: [rate, writer], select: choose }
mcp:
  tracker: { command: tracker, tools: [create-issue, list, delete], approval: always }
  wiki: { command: wiki }
sandboxes:
  python: { functions: [refund, rate, desk, scorer, review, tracker, wiki, search_memory] }
  script: { engine: quickjs, functions: [refund, desk, scorer, review, tracker, wiki, search_memory] }
agents:
  main: { instruction: Work., tools: [python, script] }
  scorer: { description: Scores a claim., instruction: Score., output: Score }
  writer: { instruction: Write., transfer: [scorer] }
  review: { sequence: [scorer, closer] }
  closer: { instruction: Close. }
`;

function generated(spec: string, others: Record<string, string> = {}) {
  const files: Record<string, string> = { "spec/app.agent.yaml": spec, ...others };
  const read = (path: string) => (path in files ? Buffer.from(files[path] ?? "") : "there is no such file");
  const folders = { spec: "spec", generated: "generated" };
  return generate(Object.keys(files), { dir: packageFile("project"), folders, read });
}

const problemsOf = (spec: string) => generated(spec).diagnostics.map(({ code, message }) => `${code}: ${message}`);

/** The numbers of the lines that are marked as mistakes. */
const wrongLines = (code: string) =>
  code.split("\n").flatMap((line, index) => (line.endsWith("wrong") ? [index + 1] : []));

test("all that only code can call counts as used and reachable", () => {
  expect(problemsOf(SPEC)).toEqual([]);
});

test("pyright holds code to the stubs", () => {
  const code = `from functools import partial
from generated.app import *
done: bool = refund(order_id="1", from_="2024-01-01")
points: int = scorer("claim")["points"] + review(request="claim")["points"]
answer: Score | str = writer("draft")
tracker.create_issue(title="a"), tracker.list(), wiki.anything(page=1), search_memory("words")
gather(partial(rate), partial(refund, "1")), gather((partial(rate) for _ in "ab"), return_exceptions=True)
found: str = search_functions("refund")
error: RuntimeError = HostFunctionError()
refund(order_id=1)  # wrong
text: str = writer("draft")  # wrong
tracker.close_issue()  # wrong
gather(rate())  # wrong
`;
  const project = builtProject({ "spec/app.agent.yaml": SPEC, "use.py": code });
  const errors = pyrightErrors(project, "use.py", "generated/app.pyi");
  expect(errors.filter(({ file }) => !file.endsWith("use.py"))).toEqual([]);
  expect([...new Set(errors.map(({ line }) => line))]).toEqual(wrongLines(code));
});

test("tsc holds code to the stubs, which neither hide the module nor add a global", () => {
  const code = `import { createApp } from "./generated/app.js";
import type * as Copy from "./stubs.js";
declare const code: typeof Copy;
const done: boolean = await code.refund({ "order-id": "1" });
const points: number = (await code.scorer({ request: "claim" })).points + (await code.rate());
await Promise.all([code.tracker.create_issue({ title: "a" }), code.tracker.delete_(), code.wiki.anything?.({ page: 1 })]);
const found: string = await code.search_functions("refund");
const error: Error = new code.HostFunctionError();
code.refund(); // wrong
const text: string = await code.writer({ request: "draft" }); // wrong
code.tracker.close_issue(); // wrong
refund({ "order-id": "1" }); // wrong
`;
  const project = builtProject({ "spec/app.agent.yaml": SPEC, "use.ts": code });
  // tsc leaves out a declaration file that stands beside a module of its name.
  project.write({ "stubs.d.ts": project.read("generated/app.d.ts") });
  const places = project.tsc().stdout.match(/^\S+\(\d+/gm);
  expect(places).toEqual(wrongLines(code).map((line) => `use.ts(${line}`));
});

test("the stubs of a sandbox that changed its language are orphans", () => {
  const project = builtProject({ "spec/app.agent.yaml": SPEC });
  project.edit("spec/app.agent.yaml", "engine: quickjs, ", "");
  expect(project.adk(["build", "--check"]).stderr).toContain("generated/app.d.ts:1:1 error orphaned-output");
  expect(project.build().has("generated/app.d.ts")).toBe(false);
});

test("a function named like one of the sandbox's own replaces it in the stubs", () => {
  const { files } = generated(SPEC.replaceAll(/\brate\b/g, "gather").replaceAll(/\brefund\b/g, "search_functions"));
  expect(files.get("generated/app.pyi")?.match(/^def (gather|search_functions).*/gm)).toEqual([
    "def search_functions(order_id: str, from_: str = ...) -> bool:",
    "def gather() -> float: ...",
  ]);
  expect(files.get("generated/app.d.ts")?.match(/function search_functions\(\w+/g)).toEqual([
    "function search_functions(args",
  ]);
});

test("the grants page shows all that code can reach, and the engine", () => {
  const page = generated(SPEC.replace("[python, script]", "[script]")).files.get("generated/app.grants.md");
  expect(page?.split("\n## ")[1]?.match(/^\|.*/gm)?.slice(2)).toMatchInlineSnapshot(`
    [
      "| run | JavaScript, on QuickJS, in \`script\` | itself |",
      "| run | the selector \`choose\` | \`script\` → \`desk\` |",
      "| call | the function \`refund\`, after approval when \`is_large\` | \`script\` |",
      "| call | the function \`rate\` | \`script\` → \`desk\` |",
      "| call | \`create-issue\`, \`list\`, \`delete\` of the MCP server \`tracker\`, started as \`tracker\`, after approval | \`script\` |",
      "| call | **every tool** of the MCP server \`wiki\`, started as \`wiki\` | \`script\` |",
      "| read | the text of this user's earlier turns, in every session | \`script\` → \`search_memory\` |",
      "| send to | the model \`openai/any\` | itself, \`writer\`, \`scorer\`, \`closer\` |",
      "| start | the agent \`scorer\` | \`review\` |",
      "| start | the agent \`closer\` | \`review\` |",
      "| consult | the agent \`writer\` | \`script\` |",
      "| consult | the agent \`scorer\` | \`script\` |",
      "| consult | the agent \`review\` | \`script\` |",
      "| transfer to | the agent \`scorer\` | \`writer\` |",
    ]
  `);
  expect(page).toContain("| `script` | one-shot | 30s | 30s | 930s |");
});

test("an agent that code calls cannot lead back to the same sandbox", () => {
  expect(problemsOf(SPEC.replace("instruction: Close.", "instruction: Close., tools: [script]"))).toEqual([
    'agent-cycle: "review" would run itself: review -> closer -> script -> review',
  ]);
});

test("quickjs takes no packages", () => {
  expect(problemsOf(SPEC.replace("engine: quickjs,", "engine: quickjs, packages: [lodash],"))).toEqual([
    "unsupported-by-engine: the quickjs engine has no packages",
  ]);
});

test("a long-running function is reported in a toolset too", () => {
  expect(problemsOf(SPEC.replace("timeout: 2m", "long_running: true").replace("refund, rate,", "refund,"))).toEqual(
    Array(2).fill('no-effect: "rate" is long-running, but code only ever gets its first result'),
  );
});

test("a test may expect the calls that code makes", () => {
  const calls = ["refund", "rate", "scorer", "create-issue", "refnud"].map((name) => `{ call: ${name} }`);
  const tests = `tests: [{ name: inner, turns: [{ user: Go., expect: { calls: [${calls.join(", ")}] } }] }]`;
  expect(problemsOf(SPEC.replace("command: wiki", "command: wiki, tools: [read]") + tests)).toEqual([
    'unknown-tool: no tool "refnud"; did you mean "refund"?',
  ]);
});

test("a spec whose module would be another's stubs is refused", () => {
  const { diagnostics } = generated(SPEC, { "spec/app.d.agent.yaml": SPEC });
  expect(diagnostics.map(({ code }) => code)).toEqual(["duplicate-spec"]);
});

test("code in a generated app calls a toolset's member and an agent, and waits for approval", () => {
  const spec = `version: 1
root: main
defaults: { model: openai/any }
functions:
  refund: { params: { from: integer, from_: integer }, returns: integer, approval: always }
  rate: { returns: integer }
toolsets:
  desk: { tools: [rate, scorer] }
sandboxes:
  python: { functions: [refund, desk] }
  script: { engine: quickjs, functions: [rate, scorer] }
agents:
  main: { instruction: Work., tools: [python, script] }
  scorer: { instruction: Score., transfer: [main] }
`;
  const program = `import { Runner, scriptedModel } from "adk-gen";
import { createApp } from "./generated/app.ts";
const code = 'scorer("claim"), refund(from__=rate(), from_=1)';
const model = scriptedModel({ main: [{ call: "python", args: { code } }, { echo: true }], scorer: [{ text: "fair" }] });
const agent = createApp({ model, handlers: { rate: () => 7, refund: (args) => args.from - args.from_ } });
const runner = new Runner({ appName: "app", agent });
const session = { userId: "u", sessionId: "s" };
const { pending } = await runner.ask({ ...session, message: "Go." });
const { text } = await runner.ask({ ...session, approvals: [{ id: pending[0].id, approved: true }] });
const sandboxes = agent.knownTools.map(({ sandbox, description }) => [sandbox.language, description.match(/[^;]*(?= with the functions)/)[0]]);
console.log(JSON.stringify({ pending, text, sandboxes }));
await runner.close();
`;
  const project = builtProject({ "spec/app.agent.yaml": spec, "main.mjs": program });
  const { stdout, stderr } = project.exec(process.execPath, [
    "--import",
    pathToFileURL(packageFile("node_modules/tsx/dist/loader.mjs")).href,
    "main.mjs",
  ]);
  expect(stderr).toBe("");
  const { pending, text, sandboxes } = JSON.parse(stdout);
  expect(pending).toMatchObject([{ name: "refund", args: { from: 7, from_: 1 } }]);
  expect(text).toContain('"output":["fair",6]');
  expect(sandboxes).toEqual([
    ["python", " 930 s"],
    ["javascript", " 930 s"],
  ]);
  expect(project.read("generated/app.grants.md")).toContain("| `python` | one-shot | 30s | 30s | 930s |");
});

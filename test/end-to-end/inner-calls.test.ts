import { expect, test } from "vitest";
import { parse } from "yaml";
import { withTest } from "../../cli/testing/recording.js";
import { sqliteStore } from "../../runtime/index.js";
import { builtProject } from "../support/built-project.js";
import { DESK, js, python, refundDesk } from "../support/refund-desk.js";
import { jsonLines } from "../support/scratch.js";

const done = { text: "Done." };

function deskWith(script: object) {
  const project = builtProject({ ...refundDesk(), "script.yaml": JSON.stringify(script) });
  const run = (args: string[], input = "") => {
    const ran = project.adk(["run", DESK, "--script", "script.yaml", "--session", "s", ...args], { input });
    return { ...ran, stdout: ran.stdout.replace(/\d+ ms/g, "N ms"), id: /--approve (\S+)/.exec(ran.stderr)?.[1] };
  };
  return { project, run };
}

test("of thousands of inner calls, the first, the failed and the approved are listed, in a later process too", () => {
  const code = `for id in [*range(2000), -1]:
    try: look(id)
    except Exception: pass
refund(5), refund(500), stamp()`;
  const { run } = deskWith({ desk: [python(code), done] });
  const paused = run(["Go"]);
  expect(paused.status).toBe(3);
  expect(paused.stdout.split("\n").slice(6)).toEqual([
    ...Array.from({ length: 10 }, (_, id) => `    → look {"id":${id}} ← {"result":${id * 2}}`),
    '    → look {"id":-1} ← {"error":"no order -1"}',
    "    … 1991 more calls: look ×1990, refund ×1",
    '    → refund {"cents":500} waits for approval',
    "",
  ]);
  expect(paused.stderr).toContain('desk waits for approval to call refund {"cents":500}');
  expect(run(["--approve", paused.id]).stdout).toBe(`    (in the code that waited)
    → refund {"cents":500} was approved ← {"result":500}
    → stamp ← {"result":"stamped"}
[desk]
← python success in N ms
  │ [5,500,"stamped"]
Done.
`);
});

test("a chat asks about an inner call, and shows an agent's events beneath the call that ran it", () => {
  const code = 'clerk("Check")\ntry: refund(700)\nexcept Exception: pass';
  const clerk = [{ call: "refund", args: { cents: 1 } }, { text: "All\nfine." }];
  const { stdout, status } = deskWith({ desk: [python(code), done], clerk }).run([], "Go\nn\n");
  expect(status).toBe(0);
  expect(stdout).toContain(`    → clerk {"request":"Check"}
        [clerk]
        → refund {"cents":1}
        ← refund {"result":1}
        All
        fine.
    → clerk {"request":"Check"} ← {"result":"All\\nfine."}
    → refund {"cents":700} waits for approval
    (in the code that waited)
    → refund {"cents":700} was denied
`);
});

test("an agent's call that is only counted still shows what failed within it", () => {
  const clerk = [...Array(11).fill({ text: "ok" }), { call: "refund", args: {} }, { text: "late" }];
  const { stdout } = deskWith({ desk: [python('for _ in range(12): clerk("Check")'), done], clerk }).run(["Go"]);
  expect(stdout.match(/^ {8}ok$/gm)).toHaveLength(10);
  expect(stdout).toMatch(/^ {8}← refund {"error":"invalid arguments.*\n {4}… 2 more calls: clerk ×2\n/m);
});

test("JavaScript is shown as code, with its calls beneath it", () => {
  const { run } = deskWith({ desk: [js("const a = await look({ id: 2 });\nawait refund({ cents: a * 100 })"), done] });
  const { stdout, id } = run(["Go"]);
  expect(stdout).toContain(`→ js
  │ const a = await look({ id: 2 });
  │ await refund({ cents: a * 100 })
    → look {"id":2} ← {"result":4}
    → refund {"cents":400} waits for approval
`);
  expect(run(["--approve", id]).stdout).toContain("← js success in N ms\n  │ 400\n");
});

const look = (id: number) => ({ call: "look", args: { id } });
const refund = { call: "refund", args: { cents: 500 } };
const LONG = "x".repeat(20_000);

function testOf(name: string, code: string, first: object, ...more: object[]) {
  return { name, script: { desk: [python(code), done] }, turns: [{ user: "Go", expect: first }, ...more] };
}

function runTests(tests: object[]) {
  return builtProject(refundDesk(tests)).adk(["test"]).stdout;
}

test("a test's expectations hold of the calls that code makes", () => {
  const reply = '{"jsonrpc":"2.0","id":ID,"result":{"content":[]}}';
  const stdout = runTests([
    testOf("in order", "look(1); look(2); look(3)", { calls: [{ call: "python" }, look(1), look(3)] }),
    testOf("long", 'look(1, "x" * 20_000)', { calls: [{ call: "look", args: { note: LONG } }] }),
    testOf("of a server", `notes.say(line='${reply}')`, { calls: [{ call: "say", args: { line: reply } }] }),
    testOf("left to code", "stamp()", { not_called: ["stamp", "look"] }),
    testOf(
      "approved",
      "look(1); refund(500); look(2)",
      { calls: [look(1), refund], paused: true },
      { approve: true, expect: { calls: [refund, look(2)], state: { paid: 500 } } },
    ),
    testOf(
      "fails once approved",
      "refund(500); 1 / 0",
      { paused: true },
      { approve: true, expect: { calls: [{ call: "python", outcome: "failed" }, refund], not_called: ["python"] } },
    ),
    testOf("denied", "refund(500)", { paused: true }, { approve: false, expect: { calls: [] } }),
  ]);
  expect(stdout).toContain("7 passed, 0 failed");
});

test("each expectation of an inner call can fail", () => {
  const paused = { paused: true };
  const failing: Record<string, [string, object, ...object[]]> = {
    "look was not called with these arguments": [
      'look(1, "x" * 9999 + "y" + "x" * 10_000)',
      { calls: [{ call: "look", args: { note: LONG } }] },
    ],
    "look was not called after look": ["look(1); look(2)", { calls: [look(2), look(1)] }],
    "the outcome of python differs": ['open("gone.csv")', { calls: [{ call: "python", outcome: "succeeded" }] }],
    "the outcome of look differs": ["look(1)", { calls: [{ ...look(1), outcome: "failed" }] }],
    "look was not called": ['look("one")', { calls: [{ call: "look" }] }],
    "look was called": ["look(1)", { not_called: ["look"] }],
    "refund was called": ["refund(1)", { not_called: ["refund"] }],
    "the turn paused; expect that with paused: true": ["refund(500)", { calls: [refund] }],
    "refund was not called": ["refund(500)", paused, { approve: false, expect: { calls: [refund] } }],
    "python was not called": ["refund(500)", paused, { user: "Leave it", expect: { calls: [{ call: "python" }] } }],
    "1 call failed": ["refund(500); 1 / 0", paused, { approve: true, expect: { max_failed_calls: 0 } }],
    "stamp was not called": ["stamp(); refund(500)", paused, { approve: true, expect: { calls: [{ call: "stamp" }] } }],
  };
  const stdout = runTests(Object.entries(failing).map(([name, rest]) => testOf(name, ...rest)));
  expect(Array.from(stdout.matchAll(/^\s*spec\/\S+:\d+:\d+ (.*)/gm), ([, message]) => message)).toEqual(
    Object.keys(failing),
  );
});

test("a conversation with inner calls and pauses is saved as a short test that passes", async () => {
  const code = 'for id in range(200): look(id, "x" * 20_000)\nrefund(500)\nrefund(600)';
  const { project, run } = deskWith({ desk: [python(code), done] });
  run(["--deny", run(["--approve", run(["Go"]).id]).id]);
  const store = await sqliteStore(project.path(".adk-gen/sessions.db"));
  const { events } = await store.readSession({ appName: "desk", userId: "local", sessionId: "s" });
  await store.close();
  project.write({ [DESK]: withTest(project.read(DESK), "saved", events) });
  const succeeded = (call: object) => ({ ...call, outcome: "succeeded" });
  expect(parse(project.read(DESK)).tests[0].turns).toEqual([
    { user: "Go", expect: { calls: [python(code), succeeded(look(0)), refund], paused: true } },
    {
      approve: true,
      expect: {
        calls: [succeeded(refund), { call: "refund", args: { cents: 600 } }],
        state: { paid: 500 },
        paused: true,
      },
    },
    { approve: false, expect: { calls: [{ ...python(code), outcome: "failed" }], ...done } },
  ]);
  expect(project.build().adk(["test"]).stdout).toContain("1 passed, 0 failed");
});

const SAID = '{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"hi"}]}}';

test.each([
  ["sandbox", "python", ["look(4)", `notes.say(line='${SAID}')`, "refund(500)", 'clerk("Check")']],
  ["python", "python", ["look(4)", `notes.say(line='${SAID}')`, "refund(500)", 'clerk("Check")']],
  [
    "sandbox",
    "js",
    ["look({ id: 4 })", `notes.say({ line: '${SAID}' })`, "refund({ cents: 500 })", 'clerk({ request: "Check" })'].map(
      (call) => `await ${call}`,
    ),
  ],
])("adk-gen %s calls a toolset and a server from %s, and says what it cannot call", (command, sandbox, codes) => {
  const input = codes.map((code) => JSON.stringify({ code })).join("\n");
  const { stdout } = builtProject(refundDesk()).adk([command, DESK, sandbox, "--json"], { input });
  const [looked, said, refunded, asked] = jsonLines(stdout);
  expect(looked.output).toBe(8);
  expect(JSON.stringify(said.output)).toContain('"hi"');
  expect(refunded.stderr).toContain("refund needs a person's approval, but there is nobody to ask here");
  expect(asked.stderr).toContain("clerk is an agent, which runs only under a runner");
});

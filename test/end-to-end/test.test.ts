import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { packageFile } from "../../runtime/machine/package-file.js";
import { builtProject } from "../support/built-project.js";
import { Folder, scratchDir, scratchProject } from "../support/scratch.js";

const DESK = `version: 1
state:
  paid: { type: integer, default: 0 }
functions:
  pay: { description: Pay., params: { cents: integer, note?: string }, approval: always }
  look: { description: Look. }
  hang: { description: Hang. }
agents:
  desk: { model: openai/gpt-6-luna, instruction: Help., tools: [pay, look, hang] }
`;
const HANDLERS = `export default {
  pay: ({ cents }, ctx) => ctx.state.set("paid", cents),
  look: () => "seen",
  hang: () => new Promise(() => {}),
};`;

function desk(tests: object[]) {
  return builtProject({
    "spec/desk.agent.yaml": DESK + stringify({ tests }),
    "spec/desk.handlers.ts": HANDLERS,
  });
}

function oneTurn(name: string, replies: object[], expected: object = {}) {
  return { name, script: { desk: replies }, turns: [{ user: "Hi", expect: expected }] };
}

const hello = { text: "Hello" };
const look = { call: "look" };
const pay = { call: "pay", args: { cents: 5, note: "tip" } };

test("the examples pass their tests", () => {
  const { status, stdout } = new Folder(packageFile(".")).adk(["test"]);
  expect(stdout).toMatch(/analyst.*librarian.*research.*support.*\d+ passed, 0 failed\n$/s);
  expect(status).toBe(0);
});

test("a failure shows the expected and the actual at its line", () => {
  const { status, stdout } = desk([oneTurn("greets", [hello], { text: "Goodbye" })]).adk(["test"]);
  expect(status).toBe(1);
  expect(stdout).toContain(`spec/desk.agent.yaml:18:11 the text differs
  18 |           text: Goodbye
     |           ^^^^
  expected: "Goodbye"
  actual:   "Hello"
`);
});

test("each kind of expectation can fail", () => {
  const failing = {
    "the text lacks a piece": [[hello], { text: { contains: ["Hell", "bye"] } }],
    "the text does not match": [[hello], { text: { matches: "^ello" } }],
    "the output differs": [[hello], { output: null }],
    "the state key paid differs": [[hello], { state: { paid: 1 } }],
    "look was not called": [[hello], { calls: [look] }],
    "look was not called after look": [[look, hello], { calls: [look, look] }],
    "look was not called after pay": [[look, pay], { calls: [pay, look], paused: true }],
    "pay was not called with these arguments": [[pay], { calls: [{ call: "pay", args: { cents: 6 } }], paused: true }],
    "a tool was called": [[look, hello], { calls: [] }],
    "look was called": [[look, hello], { not_called: ["look"] }],
    "the turn did not pause": [[hello], { paused: true }],
    "the turn paused; expect that with paused: true": [[pay], {}],
    'the script has replies left over for "desk"': [[hello, hello], {}],
    'the run failed: the script ran out of replies for "desk": it has 1': [[look], {}],
    "the test timed out after 2 s; if it needs longer, pass --timeout": [[{ call: "hang" }], {}],
  } satisfies Record<string, [object[], object]>;
  const tests = Object.entries(failing).map(([name, [replies, expected]]) => oneTurn(name, replies, expected));
  const { stdout } = desk([...tests, oneTurn("goes on", [hello])]).adk(["test", "--timeout", "2"]);
  expect(stdout.match(/(?<=yaml:\d+:\d+ ).*/g)).toEqual(Object.keys(failing));
  expect(stdout).toContain(`1 passed, ${tests.length} failed`);
});

test("a call runs only when it is approved, and no state reaches the next test", () => {
  const answering = (approve: boolean, expected: object) => ({
    name: `answers ${approve}`,
    script: { desk: [look, pay, hello] },
    turns: [
      { user: "Pay", expect: { paused: true, calls: [{ call: "pay", args: { cents: 5 } }], state: { paid: 0 } } },
      { approve, expect: expected },
    ],
  });
  const project = desk([
    answering(true, { calls: [{ call: "pay" }], state: { paid: 5 } }),
    answering(false, { not_called: ["pay"], state: { paid: 0 } }),
  ]);
  expect(project.adk(["test"])).toMatchObject({ status: 0, stdout: expect.stringContaining("2 passed") });
  expect(project.has(".adk-gen")).toBe(false);
});

test("a run in which no test ran fails, and --live ignores the script", () => {
  const project = desk([oneTurn("Scripted", [hello]), { name: "unscripted", turns: [{ user: "Hi" }] }]);
  expect(project.adk(["test"])).toMatchObject({ status: 0, stdout: expect.stringContaining("1 skipped") });
  for (const name of ["absent", "UNSCRIPTED"])
    expect(project.adk(["test", "--name", name])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("no test ran"),
    });
  const live = project.adk(["test", "spec/desk.agent.yaml", "--live"], { env: { OPENAI_API_KEY: undefined } });
  expect(live.stdout).toMatch(/OPENAI_API_KEY.*0 passed, 2 failed/s);
  expect(project.adk(["test", "--timeout", "soon"]).status).toBe(2);
});

test("markup and control characters stay text in the JUnit file and the terminal", () => {
  const project = desk([oneTurn('<a b="c">&\n\x1b[2J\ufffe', [{ text: "]]></failure>" }], { text: "x" })]);
  expect(project.adk(["test", "--junit", "reports/junit.xml"]).stdout).not.toContain("\x1b");
  const xml = project.read("reports/junit.xml");
  expect(xml).toContain('name="&#60;a b=&#34;c&#34;&#62;&#38;&#10;\\u{1b}[2J\\u{fffe}"');
  expect(xml).toContain('tests="1" failures="1"');
  expect(xml.match(/<\/failure>/g)).toHaveLength(1);
});

test("each test writes to fresh copies, which links and other mounts see", () => {
  const python = (call: string, code: string) => ({ call, args: { code } });
  const turn = (text: string) => ({ user: "Go", expect: { text: { contains: text } } });
  const body = {
    script: {
      desk: [
        python(
          "writer",
          'for name in ["note", "relative", "absolute", "around"]:\n  with open(f"/desk/{name}", "a") as file: file.write("+")',
        ),
        python("reader", 'open("/desk/own").read() + open("/seen/note").read() + "."'),
        { echo: true },
      ],
    },
    turns: [turn("other:kept++++.")],
  };
  const spec = {
    version: 1,
    sandboxes: {
      writer: { mounts: { "/desk": { from: "../work", access: "read-write" } } },
      reader: { mounts: { "/desk": { from: "../other" }, "/seen": { from: "../work" } } },
    },
    agents: { desk: { model: "openai/gpt-6-luna", instruction: "Go.", tools: ["writer", "reader"] } },
    tests: ["first", "second"].map((name) => ({ name, ...body })),
  };
  const project = scratchProject({
    "spec/desk.agent.yaml": stringify(spec),
    "real/note": "kept",
    "other/own": "other:",
  });
  const links = {
    work: "real",
    "real/relative": "note",
    "real/absolute": project.path("real/note"),
    "real/around": "../real/note",
    "real/circle": "circle",
    "real/out": "../other",
  };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, project.path(link));
  mkdirSync(project.path("tmp"));

  expect(project.build().adk(["test"], { env: { TMPDIR: project.path("tmp") } }).stdout).toContain(
    "2 passed, 0 failed",
  );
  expect(project.read("real/note")).toBe("kept");
  expect(readdirSync(project.path("tmp")).filter((name) => name.startsWith("adk-gen-test"))).toEqual([]);
});

test("Ctrl-C fails the run, and starts no further test", async () => {
  const project = desk([oneTurn("quick", [hello]), oneTurn("slow", [{ call: "hang" }]), oneTurn("later", [hello])]);
  const { child, output, exited } = project.start(["test"]);
  await vi.waitUntil(() => output.stdout.includes("quick"), 30_000);
  child.kill("SIGINT");
  expect(await exited).toBe(1);
  expect(output.stdout).not.toContain("later");
});

test("run --record saves a script that replays, and overwrites no file", () => {
  const project = desk([oneTurn("greets", [hello])]);
  project.write({ "given.yaml": stringify({ desk: [look, { echo: true }] }) });
  const run = (...args: string[]) => project.adk(["run", "spec/desk.agent.yaml", "Hi", "--store", "memory", ...args]);
  const { stdout } = run("--script", "given.yaml", "--record", "new/saved.yaml");
  const saved = stringify({ desk: [look, { text: '{"result":"seen"}' }] });
  expect(project.read("new/saved.yaml")).toBe(saved);
  expect(run("--script", "new/saved.yaml")).toMatchObject({ status: 0, stdout });

  expect(run("--script", "given.yaml", "--record", "new/saved.yaml")).toMatchObject({ status: 1, stdout: "" });
  expect(project.read("new/saved.yaml")).toBe(saved);
  expect(run("--script", "given.yaml", "--state", '{"paid":"no"}', "--record", "none.yaml").status).toBe(1);
  expect(project.has("none.yaml")).toBe(false);
});

test.each(['{ "type": "module" }', '{ "type": "commonjs" }', "{}"])("init's example works beside %s", (manifest) => {
  const project = scratchProject({ "package.json": manifest, ".gitignore": "mine\n" });
  expect(project.adk(["init"])).toMatchObject({ status: 0, stdout: expect.stringContaining("npx adk-gen test") });
  expect([project.read("package.json"), project.read(".gitignore")]).toEqual([manifest, "mine\n"]);
  expect(project.adk(["test"])).toMatchObject({ status: 0, stdout: expect.stringContaining("1 passed") });
  const chat = project.adk(["run", "spec/assistant.agent.yaml", "--script", "scripts/demo.yaml"], {
    input: "a\nb\nc\n",
  });
  expect(chat.stdout).toMatch(/630.*conference.*conference.*end of this script/s);

  project.edit("spec/assistant.handlers.ts", "1.2", "1.3");
  expect(project.adk(["test"]).status).toBe(1);
});

test("init gives a new project scripts to test and develop with", () => {
  const project = new Folder(scratchDir());
  expect(project.adk(["init"]).stdout).toContain("npm test");
  expect(JSON.parse(project.read("package.json")).scripts).toMatchObject({
    test: "adk-gen test",
    dev: "adk-gen dev --script scripts/demo.yaml",
  });
});

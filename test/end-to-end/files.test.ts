import { mkdirSync, readdirSync, symlinkSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { builtProject } from "../support/built-project.js";
import { jsonLines, scratchProject } from "../support/scratch.js";

const SPEC = "spec/desk.agent.yaml";
const DESK = `version: 1
functions:
  keep: { description: Keep., params: { name: string, text: string } }
  send: { description: Send., approval: always }
sandboxes:
  python: { mode: repl, artifacts: read-write }
  plain: {}
agents:
  desk: { model: openai/gpt-6-luna, instruction: Help., tools: [python, plain, keep, send] }
`;
const HANDLERS = `export default {
  keep: async ({ name, text }, ctx) => void (await ctx.artifacts.save(name, text)),
  send: () => {},
};`;

const python = (code: string) => ({ call: "python", args: { code } });
const keep = (name: string, text: string) => ({ call: "keep", args: { name, text } });
const DONE = { text: "Done" };
const JOIN = `import os
open("/artifacts/all.txt", "w").write(" ".join(f"{n}={open('/artifacts/' + n).read()}" for n in sorted(os.listdir("/artifacts")) if n != "all.txt"))`;

function desk(replies: object[], files: Record<string, string> = {}, tests: object[] = []) {
  const project = builtProject({
    [SPEC]: DESK + stringify({ tests }),
    "spec/desk.handlers.ts": HANDLERS,
    "script.yaml": stringify({ desk: replies }),
    ...files,
  });
  const run = (args: string[], input?: string) =>
    project.adk(["run", SPEC, "--script", "script.yaml", ...args], input === undefined ? {} : { input });
  const listed = (dir: string) => readdirSync(project.path(dir), { recursive: true }).sort();
  return { project, run, listed };
}

test("attachments reach Python under their own names, and only what the turn made is saved", () => {
  const { project, run, listed } = desk([python(JOIN), DONE], { "a/売上 1.csv": "x", "b/売上 1.csv": "y" });
  const args = ["Join", "--attach", "a/売上 1.csv", "--attach", "a/../b/売上 1.csv", "--save"];
  const { status, stdout, stderr } = run([...args, "out/new"]);
  expect(status).toBe(0);
  expect(stdout.match(/saved .*/g)).toEqual(['saved "all.txt" (text/plain, 33 bytes, version 0)']);
  expect(stderr).toContain("Saved out/new/all.txt\n");
  expect(listed("out/new")).toEqual(["all.txt"]);
  expect(project.read("out/new/all.txt")).toBe("売上 1 (2).csv=y 売上 1.csv=x");

  expect(jsonLines(run([...args, "json", "--json"]).stdout)[1].actions.artifactDelta).toEqual({ "all.txt": 0 });
  expect(listed("json")).toEqual(["all.txt"]);
});

test("a name never leads out of the folder, through a link or over a file of the user's", () => {
  const names = ["../x", "/abs", "linked/a", "link", "mine.txt", "mine.txt/b", "deep/er/c", "user:d"];
  const { project, run, listed } = desk([{ calls: names.map((name) => keep(name, name)) }, DONE], {
    "out/mine.txt": "mine",
  });
  mkdirSync(project.path("elsewhere"));
  symlinkSync("../elsewhere", project.path("out/linked"));
  symlinkSync("../elsewhere/target", project.path("out/link"));
  const { status, stdout, stderr } = run(["Go", "--save", "out"]);
  expect(status).toBe(0);
  expect(stdout).toContain('saved "../x" (version 0)');
  expect(stderr).toContain("Saved out/mine (2).txt, since out/mine.txt exists");
  const paths = ["..%2Fx", "%2Fabs", "linked%2Fa", "link (2)", "mine (2).txt", "mine.txt%2Fb", "deep/er/c", "user:d"];
  expect(paths.map((path) => project.read(`out/${path}`))).toEqual(names);
  expect([project.read("out/mine.txt"), listed("elsewhere"), project.has("x")]).toEqual(["mine", [], false]);

  const before = listed("out");
  run(["Again", "--save", "out"]);
  expect(listed("out")).toEqual(before);
});

test("a chat attaches to its first message, saves after each turn, and leaves the attached file alone", () => {
  const append = python('open("/artifacts/a.txt", "a").write("+")');
  const { project, run, listed } = desk([append, DONE, append, DONE], { "in/a.txt": "a" });
  const { status, stderr } = run(["--attach", "in/a.txt", "--save", "in"], "one\ntwo\n");
  expect(status).toBe(0);
  expect(stderr).toContain("Saved in/a (2).txt, in place of its earlier version");
  expect(listed("in").map((name) => project.read(`in/${name}`))).toEqual(["a++", "a"]);
});

test("an approval saves all that its turn made, in any process, and nothing of an earlier turn", () => {
  const replies = [keep("old", "0"), DONE, keep("a", "1"), keep("b", "1"), { call: "send" }, keep("b", "2"), DONE];
  const { project, run, listed } = desk(replies);
  const paused = run(["--save", "first"], "one\ntwo\n");
  expect([paused.status, listed("first")]).toEqual([3, ["a", "b", "old"]]);
  const id = /--approve (\S+)/.exec(paused.stderr)?.[1] ?? "";
  expect(run(["--approve", id, "--attach", "script.yaml"]).status).toBe(2);
  expect(run(["--approve", id, "--save", "second"]).status).toBe(0);
  expect([listed("second"), project.read("second/b")]).toEqual([["a", "b"], "2"]);
});

test("what a failed turn made is saved too", () => {
  const { project, run } = desk([keep("a", "1")]);
  expect([run(["Go", "--save", "out"]).status, project.read("out/a")]).toEqual([1, "1"]);
});

test("a file that cannot be attached, or a folder that cannot be saved in, is an error before any turn", () => {
  const { project, run } = desk([DONE], { huge: "" });
  truncateSync(project.path("huge"), 2 ** 28 + 1);
  for (const [args, message] of [
    [["--attach", "none.csv"], "cannot attach none.csv: there is no such file"],
    [["--attach", "spec"], "cannot attach spec: it is not a file"],
    [["--attach", "huge"], "cannot attach huge: a message's files may come to 256 MiB at most"],
    [["--save", "huge"], "cannot save in huge: it is not a folder"],
  ] as const) {
    expect(run(["Go", ...args])).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(message) });
  }
  expect(project.has(".adk-gen")).toBe(false);
});

test("the Python prompt takes attachments and saves what the code writes", () => {
  const { project, listed } = desk([], { "a b.txt": "x" });
  const files = ["--attach", "a b.txt", "--save", "out"];
  const { status, stderr } = project.adk(["python", SPEC, "python", ...files], { input: JOIN });
  expect([status, stderr]).toEqual([0, expect.stringContaining('saved "all.txt"')]);
  expect([listed("out"), project.read("out/all.txt")]).toEqual([["all.txt"], "a b.txt=x"]);
  expect(project.adk(["python", SPEC, "plain", ...files], { input: "1" }).status).toBe(2);
});

test("a test attaches files, and its expectation of artifacts can fail", () => {
  const attach = ["data/a.txt", { file: "data/a.txt", name: "b.txt" }];
  const expecting = (name: string, artifacts: unknown[]) => ({
    name,
    script: { desk: [python(JOIN), DONE] },
    turns: [{ user: "", attach, expect: { artifacts } }],
  });
  const { project } = desk([], { "spec/data/a.txt": "x" }, [
    expecting("holds", ["all.txt", { name: "all.txt", text: "a.txt=x b.txt=x" }]),
    expecting("an attachment", ["a.txt"]),
    expecting("other text", [{ name: "all.txt", text: { contains: "y" } }]),
    expecting("none", []),
  ]);
  const { status, stdout } = project.adk(["test"]);
  expect(stdout).toMatch(/pass holds.*1 passed, 3 failed/s);
  expect(stdout).toMatch(
    /:\d+:\d+ the turn did not save "a.txt"\n.*\n.*\n {2}expected: "a.txt"\n {2}actual: {3}"all.txt"/,
  );
  expect(stdout).toMatch(/the artifact "all.txt" lacks a piece\n(.*\n){3} {2}actual: {3}"a.txt=x b.txt=x"/);
  expect(stdout).toContain("an artifact was saved");
  expect(status).toBe(1);
});

test("the build reports an attachment that is missing, or that has no message", () => {
  const turns = [
    { user: "Look", attach: ["none.csv", { file: "../spec", name: "a" }], expect: { paused: true } },
    { approve: true, attach: ["desk.agent.yaml"] },
  ];
  const project = scratchProject({ [SPEC]: DESK + stringify({ tests: [{ name: "files", turns }] }) });
  expect(JSON.parse(project.adk(["build", "--json"]).stdout).diagnostics).toMatchObject([
    { code: "unreadable-file", line: 15, message: "cannot read spec/none.csv: there is no such file" },
    { code: "unreadable-file", line: 16, message: "cannot read spec: it is not a file" },
    { code: "misplaced-key", message: "attach goes with user" },
  ]);
});

import { readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { builtProject } from "../support/built-project.js";
import { ANALYST, analystFiles } from "../support/example.js";
import { scratchProject } from "../support/scratch.js";
import { ON_WINDOWS } from "../support/systems.js";

const MINIMAL = "version: 1\nagents:\n  a: { model: openai/m, instruction: Hello. }\n";

test("a second build touches no file", () => {
  const project = builtProject(analystFiles());
  const stamps = () =>
    readdirSync(project.path("generated")).map((name) => [
      name,
      statSync(project.path(`generated/${name}`), { bigint: true }).mtimeNs,
    ]);
  const before = stamps();
  expect(before.map(([name]) => name)).toEqual(["analyst.grants.md", "analyst.pyi", "analyst.ts"]);
  expect(project.adk(["build"]).stdout).toBe("1 spec, up to date\n");
  expect(stamps()).toEqual(before);
});

test("the check names missing, changed and orphaned output, and a build mends only what is ours", () => {
  const project = builtProject({
    "spec/a.agent.yaml": MINIMAL,
    "spec/b.agent.yaml": MINIMAL,
    "generated/mine.ts": "export {};\n",
  });
  rmSync(project.path("spec/b.agent.yaml"));
  rmSync(project.path("generated/a.grants.md"));
  project.edit("generated/a.ts", "Hello.", "Goodbye.");
  const { diagnostics } = JSON.parse(project.adk(["build", "--check", "--json"]).stdout);
  expect(diagnostics.map(({ file, code }) => `${file} ${code}`).sort()).toEqual([
    "generated/a.grants.md missing-output",
    "generated/a.ts changed-output",
    "generated/b.grants.md orphaned-output",
    "generated/b.ts orphaned-output",
  ]);
  expect(readdirSync(project.build().path("generated"))).toEqual(["a.grants.md", "a.ts", "mine.ts"]);
  expect(project.adk(["build", "--check"]).status).toBe(0);
});

test("a file of the user's is not overwritten by output of the same name", () => {
  const project = scratchProject({ "spec/a.agent.yaml": MINIMAL, "src/a.ts": "export const mine = 1;\n" });
  expect(project.adk(["build", "--out", "src"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("foreign-output"),
  });
  expect(readdirSync(project.path("src"))).toEqual(["a.ts"]);
  expect(project.read("src/a.ts")).toBe("export const mine = 1;\n");
});

test("a failed build reports every spec's errors, underlined, and writes nothing", () => {
  const project = scratchProject({
    "spec/good.agent.yaml": MINIMAL,
    "spec/one.agent.yaml": MINIMAL.replace(" }", ", tools: [exit_lop] }"),
    "spec/team/two.agent.yml": MINIMAL.replace("openai/m", "opnai/m"),
  });
  expect(project.adk(["build"])).toEqual({
    status: 1,
    stdout: "",
    stderr: `spec/one.agent.yaml:3:54 error unknown-tool: no tool "exit_lop"; did you mean "exit_loop"?
  3 |   a: { model: openai/m, instruction: Hello., tools: [exit_lop] }
    |                                                      ^^^^^^^^
spec/team/two.agent.yml:3:15 error unknown-provider: no provider "opnai"; did you mean "openai"?
  3 |   a: { model: opnai/m, instruction: Hello. }
    |               ^^^^^
2 errors; nothing was written
`,
  });
  expect([project.has("generated"), project.has("spec/good.handlers.ts")]).toEqual([false, false]);
});

test("the check passes on a checkout with CRLF line ends", () => {
  const project = builtProject({
    ...analystFiles(),
    "spec/b.agent.yaml": MINIMAL.replace("Hello.", "{ file: b.md }"),
    "spec/b.md": "One.\nTwo.\n",
  });
  for (const file of [
    ANALYST,
    "spec/b.md",
    ...readdirSync(project.path("generated")).map((name) => `generated/${name}`),
  ])
    project.edit(file, "\n", "\r\n");
  expect(project.adk(["build", "--check"]).status).toBe(0);
});

test("the bytes are the same from another folder, locale and time zone", () => {
  const here = scratchProject(analystFiles()).build();
  const there = scratchProject(analystFiles());
  const env = { LC_ALL: "tr_TR.UTF-8", TZ: "Pacific/Kiritimati" };
  expect(
    there.adk(["build", "--spec", there.path("spec"), "--out", there.path("generated")], { cwd: "/", env }).status,
  ).toBe(0);
  for (const file of readdirSync(here.path("generated")))
    expect(there.read(`generated/${file}`)).toBe(here.read(`generated/${file}`));
});

test("watch survives errors, and sees new, deleted and instruction files", async () => {
  const project = scratchProject({
    "spec/a.agent.yaml": MINIMAL.replace("Hello.", "{ file: ../prompts/a.md }"),
    "prompts/a.md": "First.",
  });
  const { output, child, exited } = project.start(["build", "--watch"]);
  const eventually = (check: () => void) => vi.waitFor(check, { timeout: 20_000, interval: 20 });
  await eventually(() => expect(project.read("generated/a.ts")).toContain("First."));
  project.write({ "prompts/draft": "Second." });
  renameSync(project.path("prompts/draft"), project.path("prompts/a.md"));
  await eventually(() => expect(project.read("generated/a.ts")).toContain("Second."));
  rmSync(project.path("prompts/a.md"));
  await eventually(() => expect(output.stderr).toContain("unreadable-file"));
  project.write({ "prompts/a.md": "Third." });
  await eventually(() => expect(project.read("generated/a.ts")).toContain("Third."));
  project.write({ "spec/team/b.agent.yaml": MINIMAL });
  await eventually(() => expect(project.has("generated/b.ts")).toBe(true));
  rmSync(project.path("spec/team"), { recursive: true });
  await eventually(() => expect(project.has("generated/b.ts")).toBe(false));
  child.kill("SIGINT");
  expect(await exited).toBe(ON_WINDOWS ? null : 0);
});

test("wrong usage exits 2, and help loads no heavy dependency", () => {
  const project = scratchProject();
  for (const args of [["biuld"], ["build", "--chek"], ["build", "--check", "--watch"], ["run"]])
    expect(project.adk(args).status).toBe(2);
  const { status, stderr } = project.adk(["--help"], { env: { NODE_DEBUG: "esm" } });
  expect(status).toBe(0);
  expect(new Set(stderr.match(/(?<=file:\S+node_modules\/)[\w@-]+/g))).toEqual(new Set(["commander"]));
});

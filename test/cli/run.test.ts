import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";
import { ANALYST, analystFiles, RUN_ANALYST } from "../support/example.js";
import { jsonLines, scratchProject } from "../support/scratch.js";

test("a script drives real Python, whose files land in the mount itself", () => {
  const project = builtProject(analystFiles());
  const { status, stdout, stderr } = project.adk([...RUN_ANALYST, "--json"], { env: { CURRENCY: "CHF" } });
  expect(status).toBe(0);
  expect(stderr).toMatch(/script .* stands in for the model.*\nsession: [\w-]+\n/);
  const events = jsonLines(stdout);
  expect(events.map(({ content }) => content.role)).toEqual(["model", "tool", "model", "tool", "model"]);
  expect(events[4].content.parts).toEqual([
    { text: "The south sold most: 49,262.50 CHF, against a target of 45,000.00." },
  ]);
  expect(project.read("out/revenue.csv")).toBe("south,49262.5\r\nnorth,40722.5\r\nwest,27220.0\r\n");
});

test("a missing or stale module is refused, with the command that rebuilds it", () => {
  const project = scratchProject(analystFiles());
  expect(project.adk(RUN_ANALYST)).toMatchObject({
    status: 1,
    stderr: 'error: generated/analyst.ts is missing; run "adk-gen build"\n',
  });
  project.adk(["build", "--out", "src/agents"]);
  project.edit("src/agents/analyst.ts", '"read-only"', '"read-write"');
  expect(project.adk([...RUN_ANALYST, "--out", "src/agents"])).toMatchObject({
    status: 1,
    stderr: 'error: src/agents/analyst.ts is stale; run "adk-gen build --out src/agents"\n',
  });
});

test("a missing read-only folder is an error", () => {
  const project = builtProject(analystFiles());
  rmSync(project.path("spec/data"), { recursive: true });
  expect(project.adk(RUN_ANALYST)).toMatchObject({ status: 1, stderr: expect.stringMatching(/error: .*\/data/) });
});

test("a script's mistakes are reported at their lines, and running out of replies fails the run", () => {
  const project = builtProject({
    ...analystFiles(),
    "bad.yaml": "analist:\n  - txt: Hi\n",
    "short.yaml": "analyst: []\n",
  });
  const bad = project.adk(["run", ANALYST, "Hi", "--script", "bad.yaml"]);
  expect(bad.status).toBe(1);
  expect(bad.stderr).toMatch(/bad.yaml:1:1 .*did you mean "analyst".*bad.yaml:2:5 .*did you mean "text"/s);
  expect(project.adk(["run", ANALYST, "Hi", "--script", "short.yaml"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("ran out of replies"),
  });
});

test("python --json answers each line under the sandbox's grants", () => {
  const project = builtProject(analystFiles());
  const lines = [
    { code: "x = 7" },
    { code: "open('/data/new.txt', 'w')" },
    { code: `open(${JSON.stringify(project.path("package.json"))})` },
    { code: "import js" },
    { code: "import socket; socket.socket()" },
    { code: "import os; dict(os.environ)" },
    { code: "while True: pass", timeout_secs: 1 },
    { code: "x * input", input: 6 },
    { code: "x", session: "other" },
    "not an object",
  ];
  const { status, stdout } = project.adk(["python", ANALYST, "python", "--json"], {
    input: `\ufeff${lines.map((line) => JSON.stringify(line)).join("\r\n\r\n")}`,
  });
  const results = jsonLines(stdout);
  expect(status).toBe(0);
  expect(results.map((result) => result.status)).toEqual([
    "success",
    "failed",
    "failed",
    "failed",
    "failed",
    "success",
    "timeout",
    "success",
    "failed",
    "rejected",
  ]);
  expect([results[5].output, results[7].output]).toEqual([{ CURRENCY: "EUR" }, 42]);
  expect(project.has("spec/data/new.txt")).toBe(false);
});

import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";
import { ANALYST, analystFiles, RUN_ANALYST } from "../support/example.js";
import { jsonLines } from "../support/scratch.js";

test.each(["spec", "generated", "node_modules", ".adk-gen", "."])(
  "a read-write mount that is a link to %s is refused at start",
  (target) => {
    const project = builtProject(analystFiles());
    symlinkSync(target, project.path("out"), "dir");
    expect(project.adk(RUN_ANALYST)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('the mount /out of "python" would'),
    });
  },
);

test("a CommonJS project runs too", () => {
  const project = builtProject({ ...analystFiles(), "package.json": "{}" });
  expect(project.adk(RUN_ANALYST)).toMatchObject({ status: 0, stdout: expect.stringContaining('"region":"south"') });
});

test("python --json refuses an integer that it would have to round", () => {
  const project = builtProject(analystFiles());
  const { stdout } = project.adk(["python", ANALYST, "python", "--json"], {
    input: '{"code":"input","input":9007199254740993}',
  });
  expect(JSON.parse(stdout)).toMatchObject({
    status: "rejected",
    stderr: expect.stringContaining("too large to be exact"),
  });
});

test("python runs a piped program whole", () => {
  const project = builtProject(analystFiles());
  const input = "def double(n):\n\n    return 2 * n\nprint('hi')\ndouble(21)\n";
  expect(project.adk(["python", ANALYST, "python"], { input })).toEqual({ status: 0, stdout: "hi\n42\n", stderr: "" });
});

test("under --json, what a handler logs stays out of stdout", () => {
  const project = builtProject(analystFiles());
  project.edit("spec/analyst.handlers.ts", "export default", 'console.log("loaded");\nexport default');
  for (const args of [RUN_ANALYST, ["python", ANALYST, "python"]]) {
    const { stdout, stderr } = project.adk([...args, "--json"], { input: '{"code":"1"}\n' });
    expect(jsonLines(stdout)).not.toEqual([]);
    expect(stderr).toContain("loaded\n");
  }
});

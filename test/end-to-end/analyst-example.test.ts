import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { builtProject } from "../support/built-project.js";
import { ANALYST, ANALYST_SCRIPT, analystFiles, RUN_ANALYST } from "../support/example.js";
import { jsonLines, scratchProject } from "../support/scratch.js";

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

test("a renamed parameter fails the check with a diff, and then fails tsc in the old handler", () => {
  const project = builtProject(analystFiles());
  expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
  project.edit(ANALYST, "      region:", "      area:");
  const before = project.read("generated/analyst.ts");
  const checked = project.adk(["build", "--check"]);
  expect(checked.status).toBe(1);
  expect(checked.stdout).toContain("-  region: string;\n+  area: string;");
  expect(project.read("generated/analyst.ts")).toBe(before);
  expect(project.build().tsc().stdout).toMatch(/analyst\.handlers\.ts.*'region' does not exist/);
});

test("a scaffold compiles, throws when called, and is never overwritten", () => {
  const { "spec/analyst.handlers.ts": _, ...files } = analystFiles();
  const project = scratchProject(files).build();
  expect(project.tsc()).toMatchObject({ status: 0 });
  const called = project.adk(["python", ANALYST, "python", "--json"], {
    input: JSON.stringify({ code: "sales_target('north')" }),
  });
  expect(JSON.parse(called.stdout).stderr).toContain("not implemented: sales_target");
  project.write({ "spec/analyst.handlers.ts": "// mine\n" });
  expect(project.build().read("spec/analyst.handlers.ts")).toBe("// mine\n");
});

test.each([
  ["[{ call: python, args: { code: '6 * 7' } }, { echo: stdout }]", 'the last call of "python" printed nothing'],
  ["[{ echo: stdout }]", "this agent's history holds none"],
  ["[{ echo: stdot }]", 'did you mean "stdout"?'],
  ["[{ echo: false }]", '"echo" cannot be false; use true or stdout'],
])("the script %s is an error that says why it has nothing to echo", (replies, reason) => {
  const project = builtProject({ ...analystFiles(), [ANALYST_SCRIPT]: `analyst: ${replies}` });
  expect(project.adk(RUN_ANALYST)).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
});

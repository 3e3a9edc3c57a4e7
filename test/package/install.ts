import { copyFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { bytesIn, filesNaming, moveAway, startBundle } from "../support/bundles.js";
import { ANALYST, ANALYST_SCRIPT, analystFiles } from "../support/example.js";
import { PAGES, samplesOf } from "../support/manual.js";
import { Reader } from "../support/reader.js";
import { Folder, STRICT_TSCONFIG, scratchDir } from "../support/scratch.js";
import { ON_WINDOWS } from "../support/systems.js";
import { installedProject, ok, repository, tarball } from "./tarball.js";

const project = installedProject("project", {
  ...analystFiles(),
  "package.json": '{ "type": "module" }',
  "tsconfig.json": STRICT_TSCONFIG,
});

test("the packed package builds, type-checks and runs the example", () => {
  expect(project.exec("npx", ["adk-gen", "build"])).toMatchObject(ok);
  expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
  expect(project.adk(["run", ANALYST, "Best?", "--script", ANALYST_SCRIPT]).stdout).toContain(
    "The south sold most: 49,262.50 EUR",
  );
});

test.each([
  ["as it is generated", "options);"],
  ["that passes its own URL, as those of 0.1.0 do", "options, import.meta.url);"],
])("a program compiled to dist/ ends by itself with no close, with a module %s", (_, ending) => {
  project.build().edit("generated/analyst.ts", "options);", ending);
  project.write({
    "main.ts": `
      import { Runner, scriptedModel } from "adk-gen";
      import { createAnalyst } from "./generated/analyst.js";
      import handlers from "./spec/analyst.handlers.js";

      const model = scriptedModel({ analyst: [{ call: "python", args: { code: "len(open('/data/sales.csv').readlines())" } }, { echo: true }] });
      const runner = new Runner({ appName: "analyst", agent: createAnalyst({ handlers, model }) });
      const { status, text } = await runner.ask({ userId: "u1", sessionId: "s1", message: "How many lines?" });
      console.log(status, JSON.parse(text).output);`,
  });
  expect(
    project.exec(process.execPath, [
      packageFile("node_modules/typescript/bin/tsc"),
      "--noEmit",
      "false",
      "--outDir",
      "dist",
    ]),
  ).toMatchObject(ok);
  expect(project.exec(process.execPath, [project.path("dist/main.js")], { cwd: "/", timeout: 30_000 })).toMatchObject({
    status: 0,
    stdout: "done 13\n",
  });
});

test("the example's bundle runs Python once it is moved and the project is gone", async () => {
  expect(project.build().adk(["bundle"])).toMatchObject({ status: 0, stderr: "" });
  const deploy = moveAway(project, "deploy");
  expect(bytesIn(deploy)).toBeLessThan(40e6);
  expect(filesNaming(deploy, project.dir)).toEqual([]);
  const server = await startBundle(deploy, ["--script", packageFile(ANALYST_SCRIPT)]);
  expect(await server.ask("analyst")).toContain("The south sold most: 49,262.50 EUR");
});

test("importing the library loads no dependency", () => {
  const { stderr } = project.exec(process.execPath, ["--input-type=module", "-e", 'import "adk-gen"'], {
    env: { NODE_DEBUG: "esm" },
  });
  expect(new Set(stderr.match(/(?<=file:\S+node_modules\/)[\w@-]+/g))).toEqual(new Set(["adk-gen"]));
});

test("without Temporal's SDK, a program that imports adk-gen/temporal compiles, and the commands name what to install", () => {
  project.write({ "workers.ts": 'export * from "adk-gen/temporal";' });
  expect(project.build().tsc()).toMatchObject({ status: 0, stdout: "" });
  const client = "npm install @temporalio/client @temporalio/envconfig";
  for (const [command, advice] of [
    ["serve", `"${client}"`],
    ["worker", `"${client} @temporalio/activity @temporalio/worker"`],
  ]) {
    const ran = project.adk([command, "--temporal", "127.0.0.1:1", "--store", "sessions.db"]);
    expect(ran).toMatchObject({ status: 1, stderr: expect.stringContaining(advice) });
  }
});

test.skipIf(ON_WINDOWS)(
  "the tutorial starts a project from the packed package, with the manual and scripts that work",
  async () => {
    const reader = new Reader(new Folder(scratchDir()), { npm_config_prefer_offline: "true" });
    copyFileSync(tarball(), reader.folder.path(basename(tarball())));
    const steps = samplesOf("docs/tutorial.md");
    await reader.follow(
      steps.slice(
        0,
        steps.findIndex(({ prose }) => prose.includes("## Declare an agent")),
      ),
    );
    const created = reader.folder;
    expect(PAGES.filter((page) => !created.has(`node_modules/adk-gen/${page}`))).toEqual([]);
    expect(created.exec("npm", ["run", "check"])).toMatchObject(ok);
    expect(created.exec("npm", ["test"])).toMatchObject(ok);
    expect(created.read(".github/workflows/agents.yml")).toContain("adk-gen build --check");
  },
  300_000,
);

test("publint finds nothing to mend", () => {
  expect(repository.exec("npx", ["publint", "--strict", tarball()])).toMatchObject(ok);
});

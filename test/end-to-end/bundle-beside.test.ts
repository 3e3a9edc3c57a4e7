import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { moveAway, pathsIn } from "../support/bundles.js";
import { serveIndex, wheel } from "../support/package-index.js";
import { Folder, scratchDir, scratchProject } from "../support/scratch.js";

const BESIDE = ["bundle", "--beside", "build/main.mjs"];

/** A project whose program runs its argument in the spec's sandbox. */
function projectWith(python: object, files = {}) {
  const agents = { main: { model: "openai/gpt-5", instruction: "Help.", tools: ["python"] } };
  return scratchProject({
    "package.json": '{ "name": "agents", "type": "module" }',
    "spec/app.agent.yaml": stringify({ version: 1, sandboxes: { python }, agents }),
    "main.ts": `
      import { Runner, scriptedModel } from "adk-gen";
      import { createApp } from "./generated/app.js";
      const model = scriptedModel({ main: [{ call: "python", args: { code: process.argv[2] } }, { echo: true }] });
      const runner = new Runner({ appName: "app", agent: createApp({ model }) });
      console.log((await runner.ask({ userId: "u", sessionId: "s", message: "Hi" })).text);`,
    ...files,
  });
}

function compile(project: Folder) {
  const paths = { absWorkingDir: project.dir, entryPoints: ["main.ts"], outfile: "build/main.mjs" };
  buildSync({ ...paths, bundle: true, platform: "node", format: "esm", logLevel: "error" });
}

function outputOf(program: string, code: string) {
  const { stdout, stderr } = new Folder(scratchDir(), program).adk([code], {
    env: { ADK_GEN_CACHE_DIR: scratchDir() },
  });
  expect(stderr).toBe("");
  return JSON.parse(stdout).output;
}

test("a moved program has its wheels and its read-only mount offline, and no secret", async () => {
  const local = wheel("local 2.0");
  const index = await serveIndex([wheel("tiny 1.0")]);
  const mounts = { "/data": { from: "../data" }, "/out": { from: "../out", access: "read-write" } };
  const project = projectWith(
    { packages: ["tiny", `../wheels/${local.file}`], mounts },
    { [`wheels/${local.file}`]: local.bytes, "data/kept.txt": "", "data/.env": "private", "out/old.txt": "" },
  );
  expect(await project.start(["build"]).exited).toBe(0);
  compile(project);
  const { exited, output } = project.start(BESIDE);
  expect(await exited).toBe(0);
  expect(output.stderr).toContain("left out data/.env");
  index.stop();
  const moved = moveAway(project, "build", "main.mjs");
  expect(pathsIn(moved).filter((path) => /\.env$|old\.txt$/.test(path))).toEqual([]);
  const code = "import os, tiny, local\n[tiny.version, local.version, os.listdir('/data')]";
  expect(outputOf(moved.cli, code)).toEqual(["1.0", "2.0", ["kept.txt"]]);
}, 60_000);

test("a program reads the mount itself in its project, and never another package's copy", () => {
  const project = projectWith({ mounts: { "/data": { from: "../data" } } }, { "data/a.txt": "old" }).build();
  compile(project);
  expect(project.adk(BESIDE)).toMatchObject({ status: 0, stderr: "" });
  project.write({ "data/a.txt": "new" });
  expect(outputOf(project.path("build/main.mjs"), "open('/data/a.txt').read()")).toBe("new");
  const moved = moveAway(project, "build", "main.mjs");
  moved.edit("adk-gen-files/mounts.json", '"agents"', '"other"');
  expect(moved.adk(["1"])).toMatchObject({ status: 1, stderr: expect.stringContaining("/data, does not exist") });
}, 60_000);

test("a read-only mount that shows what sessions write is not copied", () => {
  const mounts = { "/all": { from: "../data" }, "/seen": { from: "../data/drop/seen" } };
  const project = projectWith({ mounts }, { "data/drop/seen/a.txt": "" });
  const writer = { mounts: { "/drop": { from: "../data/drop", access: "read-write" } } };
  const agents = { main: { model: "openai/gpt-5", instruction: "Help.", tools: ["writer"] } };
  project.write({
    "spec/other.agent.yaml": stringify({ version: 1, sandboxes: { writer }, agents }),
    "build/main.mjs": "",
  });
  expect(project.build().adk(BESIDE).stderr).toContain('/all of "python" is not carried, as sessions write inside it');
  expect(JSON.parse(project.read("build/adk-gen-files/mounts.json"))).toMatchObject({
    copied: [],
    written: ["data/drop/seen"],
  });
  expect(project.has("build/adk-gen-files/mounts")).toBe(false);
});

test("a project with no spec gets the package's own files, and one with stale code gets nothing", () => {
  const bare = scratchProject({ "build/main.mjs": "" });
  expect(bare.adk(BESIDE)).toMatchObject({ status: 0, stderr: expect.stringContaining("there is no spec") });
  expect(bare.has("build/adk-gen-files/dist/sandbox/stamp")).toBe(true);
  const stale = projectWith({}, { "build/main.mjs": "" });
  expect(stale.adk(BESIDE)).toMatchObject({ status: 1, stderr: expect.stringContaining('run "adk-gen build"') });
  expect(stale.has("build/adk-gen-files")).toBe(false);
});

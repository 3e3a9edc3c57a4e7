import { execFileSync } from "node:child_process";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { moveAway, pathsIn, startBundle } from "../support/bundles.js";
import { serveIndex } from "../support/package-index.js";
import { Folder, scratchDir } from "../support/scratch.js";
import { compiled, fullWheel, nativeApp } from "./packages-project.js";

const PYTHON = process.env.ADK_GEN_PYTHON || "python3";
const MINOR = execFileSync(PYTHON, ["-c", "import sys; print(sys.version_info[1])"], { encoding: "utf8" }).trim();
const TAG = `cp3${MINOR}-cp3${MINOR}-manylinux_2_17_${process.arch === "arm64" ? "aarch64" : "x86_64"}`;
const TURN = [{ call: "python", args: { code: "import fast, own\n[fast.tag, own.version]" } }, { echo: true }];

/** Bundles a project that has a compiled package and a local wheel. The index is gone afterwards. */
async function bundled(args: string[], prepare = (_: Folder) => {}) {
  const own = fullWheel("own 2.0");
  const index = await serveIndex(compiled("fast 1.0", [10, 11, 12, 13, 14, 15]));
  const { folder, build } = nativeApp({ [`wheels/${own.file}`]: own.bytes });
  expect(await build(["fast", `../wheels/${own.file}`])).toEqual([]);
  prepare(folder);
  const { exited, output } = folder.start(["bundle", ...args]);
  expect(await exited, output.stderr).toBe(0);
  expect(output.stderr).toContain(`the bundle holds its wheels for Python 3.${MINOR} on`);
  index.stop();
  return folder;
}

test("a server has this machine's wheels offline, and a Dockerfile with the same Python", async () => {
  const deploy = moveAway(await bundled([]), "deploy");
  const wheels = pathsIn(deploy).flatMap((path) => /[^/]*\.whl$/.exec(path) ?? []);
  expect(wheels.sort()).toEqual([`fast-1.0-${TAG}.whl`, "own-2.0-py3-none-any.whl"]);
  expect(deploy.read("Dockerfile")).toMatch(new RegExp(`FROM python:3.${MINOR}-slim.* bubblewrap .* uv `, "s"));
  deploy.write({ "script.yaml": stringify({ main: TURN }) });
  const server = await startBundle(deploy, ["--script", deploy.path("script.yaml")], { PATH: process.env.PATH });
  expect(JSON.parse(await server.ask("app"))).toMatchObject({ output: [TAG, "2.0"] });
});

test("a moved program has its wheels offline, and shows the install on stderr alone", async () => {
  const project = await bundled(["--beside", "build/main.mjs"], (folder) => {
    folder.write({
      "main.ts": `
        import { Runner, scriptedModel } from "adk-gen";
        import { createApp } from "./generated/app.js";
        const model = scriptedModel({ main: ${JSON.stringify(TURN)} });
        const runner = new Runner({ appName: "app", agent: createApp({ model }) });
        console.log((await runner.ask({ userId: "u", sessionId: "s", message: "Hi" })).text);`,
    });
    const paths = { absWorkingDir: folder.dir, entryPoints: ["main.ts"], outfile: "build/main.mjs" };
    buildSync({ ...paths, bundle: true, platform: "node", format: "esm", logLevel: "error" });
  });
  const moved = moveAway(project, "build", "main.mjs");
  const { stdout, stderr } = new Folder(scratchDir(), moved.cli).adk([], { env: { ADK_GEN_CACHE_DIR: scratchDir() } });
  expect(JSON.parse(stdout)).toMatchObject({ output: [TAG, "2.0"] });
  expect(stdout).not.toContain("install");
  expect(stderr).toContain("installing the sandbox's packages");
});

import { rmSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { beforeAll, describe, expect, test } from "vitest";
import { filesNaming, moveAway, startServer } from "../support/bundles.js";
import { chatOn } from "../support/chats.js";
import { Folder, scratchDir } from "../support/scratch.js";
import { PEERS, PROBE_FILES, probeCase, RECORDED_SPANS } from "./probe.js";
import { install, installedProject, ok } from "./tarball.js";

const NEXT = ["next@16", "react", "react-dom", "typescript@5", "@types/react"];
const NEXT_ENV = { NEXT_TELEMETRY_DISABLED: "1" };
const TRACED_FOR_WEBPACK = {
  outputFileTracingIncludes: { "/api/*": ["./node_modules/{adk-gen,@photostructure/sqlite,node-gyp-build}/**"] },
};
const THE_LINE = /needs files that a bundler cannot carry.* run "npx adk-gen bundle --beside /;

describe("a program that is bundled", { timeout: 280_000 }, () => {
  const project = installedProject("bundled", { ...PROBE_FILES, "package.json": '{ "name": "app" }' }, ...NEXT);
  beforeAll(() => void project.build());

  function esbuild() {
    rmSync(project.path("build"), { recursive: true, force: true });
    const flags = ["--bundle", "--platform=node", "--format=esm", "--outfile=build/main.mjs", "--log-level=warning"];
    expect(project.exec("npx", ["esbuild", "main.ts", ...flags])).toMatchObject({ status: 0, stderr: "" });
  }

  function moveEsbuildOutput() {
    return moveAway(project, "build", "main.mjs");
  }

  async function expectProgram(file: string, hasPeers: boolean) {
    const { asked, expected } = await probeCase(hasPeers);
    const { exited, output } = new Folder(scratchDir(), file).start([asked]);
    expect(await exited, output.stderr).toBe(0);
    expect(JSON.parse(output.stdout)).toEqual(expected);
  }

  function nextBuild(bundler: string, config: object) {
    project.write({ "next.config.mjs": `export default ${JSON.stringify(config)};` });
    const { status, stdout, stderr } = project.exec("npx", ["next", "build", `--${bundler}`], { env: NEXT_ENV });
    expect(status, stdout + stderr).toBe(0);
    expect(stdout + stderr).not.toMatch(/warning|not found/i);
  }

  async function postToRoute(program: string, args: string[], body: string) {
    const env = { ...NEXT_ENV, HOSTNAME: "127.0.0.1", PORT: String(await freePort()) };
    const server = await startServer(program, args, env);
    return { ...server, response: await fetch(`${server.url}/api/probe`, { method: "POST", body }) };
  }

  async function expectRoute(program: string, args: string[], hasPeers: boolean) {
    const { asked, expected } = await probeCase(hasPeers);
    const { url, output, response, stop } = await postToRoute(program, args, asked);
    expect(response.status, output.stderr).toBe(200);
    expect(await response.json()).toEqual(expected);
    const chat = chatOn(`${url}/api/agents`);
    await chat.sendMessage({ text: "Hi" });
    expect(chat.outline()).toEqual(["Hi", "| Hello from Next"]);
    await chat.expectSameAfterReload();
    // Windows deletes no folder in which a process is running.
    await stop();
  }

  async function expectFailedRoute(program: string, words: RegExp) {
    const { output, response } = await postToRoute(program, [], "{}");
    expect(response.status).toBe(500);
    await expect.poll(() => output.stderr).toMatch(words);
  }

  describe("by esbuild", () => {
    test("runs from another folder", async () => {
      esbuild();
      await expectProgram(project.path("build/main.mjs"), false);
    });

    test("fails as it starts once it is moved, and names the line that mends it", () => {
      esbuild();
      expect(moveEsbuildOutput().adk([])).toMatchObject({ status: 1, stderr: expect.stringMatching(THE_LINE) });
    });

    test("lets no sandbox write to the files beside it", () => {
      esbuild();
      expect(project.adk(["bundle", "--beside", "build/main.mjs"])).toMatchObject(ok);
      const moved = moveEsbuildOutput();
      symlinkSync("adk-gen-files", moved.path("out"));
      expect(moved.adk([]).stderr).toContain("would let the code rewrite");
    });

    test("refuses the files of another build", () => {
      esbuild();
      expect(project.adk(["bundle", "--beside", "build/main.mjs"])).toMatchObject(ok);
      project.write({ "build/adk-gen-files/dist/sandbox/stamp": "another build" });
      expect(moveEsbuildOutput().adk([])).toMatchObject({ status: 1, stderr: expect.stringMatching(THE_LINE) });
    });
  });

  describe.each([false, true])("with optional peers: %s", (hasPeers) => {
    beforeAll(() => {
      if (!hasPeers) return;
      install(project, ...PEERS);
      project.write({ "spans.ts": RECORDED_SPANS });
    });

    test("by esbuild runs without its project, with the package's files beside it", async () => {
      esbuild();
      expect(project.adk(["bundle", "--beside", "build/main.mjs"])).toMatchObject(ok);
      const moved = moveEsbuildOutput();
      expect(filesNaming(moved, project.dir)).toEqual([]);
      await expectProgram(moved.cli, hasPeers);
    });

    // Each of Next's builds is slow, so each bundler makes one kind of output with peers, and the other without.
    test.each(["turbopack", "webpack"])(
      `by Next.js's %s runs ${hasPeers ? "in place" : "standalone"}`,
      async (bundler) => {
        if (hasPeers) {
          nextBuild(bundler, {});
          return expectRoute(
            project.path("node_modules/next/dist/bin/next"),
            ["start", project.dir, "-H", "127.0.0.1"],
            true,
          );
        }
        nextBuild(bundler, { output: "standalone", ...(bundler === "webpack" && TRACED_FOR_WEBPACK) });
        expect(project.adk(["bundle", "--beside", ".next/standalone"])).toMatchObject(ok);
        const moved = moveAway(project, ".next/standalone");
        // This is what Next.js leaves when another route reads one file of the mount.
        moved.write({ "spec/data/site.json": "{}" });
        // Next.js traces the sandbox and the addon, so a program with no mount and no wheel needs no line.
        for (const own of ["dist", "node_modules"]) rmSync(moved.path(`adk-gen-files/${own}`), { recursive: true });
        await expectRoute(moved.cli, [], false);

        rmSync(moved.path("node_modules/adk-gen"), { recursive: true, maxRetries: 5 });
        await expectFailedRoute(moved.cli, THE_LINE);
        rmSync(moved.path("adk-gen-files"), { recursive: true });
        await expectFailedRoute(moved.cli, /the mount \/data .* needs the whole of .*adk-gen bundle --beside /);
      },
    );
  });
});

/** Next.js takes the port 0 for its default. */
async function freePort() {
  const server = createServer();
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const { port } = server.address() as AddressInfo;
  await new Promise((closed) => server.close(closed));
  return port;
}

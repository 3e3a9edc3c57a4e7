import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import Module from "node:module";
import { sqliteStore } from "adk-gen";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { packageFile } from "../../runtime/machine/package-file.js";
import { bytesIn, moveAway, pathsIn, startBundle } from "../support/bundles.js";
import { greetingProvider } from "../support/greeting-provider.js";
import { CLIENTS, mcpClient, textsOf } from "../support/mcp-clients.js";
import { serveIndex, wheel } from "../support/package-index.js";
import { Folder, scratchDir, scratchProject } from "../support/scratch.js";
import { newDatabase, POSTGRES } from "../support/stores.js";

const ok = { status: 0 };
const failed = (words: string | RegExp) => ({ status: 1, stderr: expect.stringMatching(words) });

/** A project with one app, whose agent has every tool that the spec declares. */
function projectWith({ model = "openai/gpt-5", ...spec }: Record<string, unknown> = {}, files = {}) {
  const tools = [spec.functions, spec.sandboxes, spec.mcp].flatMap((table) => Object.keys(table ?? {}));
  const agents = { main: { model, instruction: "Help.", ...(tools.length > 0 && { tools }) } };
  return scratchProject({ "spec/app.agent.yaml": stringify({ version: 1, ...spec, agents }), ...files });
}

function projectWithHandler(handlers: string, files = {}) {
  const functions = { probe: { description: "Probe.", returns: "string" } };
  return projectWith({ functions }, { "spec/app.handlers.ts": handlers, ...files }).build();
}

function bundled(project: Folder) {
  expect(project.adk(["bundle"])).toMatchObject(ok);
  return moveAway(project, "deploy");
}

/** What a tool of the bundle's app gives. */
async function call(deploy: Folder, tool: string, args = {}) {
  const scripts = new Folder(scratchDir());
  scripts.write({ "script.yaml": stringify({ main: [{ call: tool, args }, { echo: true }] }) });
  return (await startBundle(deploy, ["--script", scripts.path("script.yaml")])).ask("app");
}

const npmPackage = (folder: string, manifest: object, code: string) => ({
  [`${folder}/package.json`]: JSON.stringify({ name: folder.split("/").at(-1), version: "1.0.0", ...manifest }),
  [`${folder}/index.js`]: code,
});

describe("the bundle's server", () => {
  test.runIf("enableCompileCache" in Module)(
    "keeps its compiled code in the cache folder, and runs without one",
    () => {
      const deploy = bundled(projectWith().build());
      const cache = new Folder(scratchDir());
      cache.write({ file: "" });
      const help = (folder: string) => deploy.adk(["--help"], { env: { ADK_GEN_CACHE_DIR: cache.path(folder) } });
      expect(help("file/cache")).toMatchObject({ status: 0, stderr: "" });
      expect(help("cache")).toMatchObject(ok);
      expect(bytesIn(new Folder(cache.path("cache/compiled")))).toBeGreaterThan(100_000);
    },
  );

  test.each([
    ["responses", "openai/m", "api.openai.com"],
    ["gemini", "gemini/m", "generativelanguage.googleapis.com"],
    ["anthropic", "anthropic/m", "api.anthropic.com"],
  ] as const)("reaches a %s model, and holds no other SDK and no sandbox", async (api, model, host) => {
    const deploy = bundled(projectWith({ model }).build());
    const server = await startBundle(deploy, [], (await greetingProvider(api)).env);
    expect(await server.ask("app")).toBe("Hello");
    const marks =
      "api\\.openai\\.com|generativelanguage\\.googleapis\\.com|api\\.anthropic\\.com|Server sent invalid initialize";
    const found = deploy.exec("grep", ["-rohE", marks, "."]).stdout.trim().split("\n");
    expect(new Set(found)).toEqual(new Set([host]));
    expect(bytesIn(deploy)).toBeLessThan(12e6);
    expect(deploy.has(".adk-gen/sessions.db")).toBe(true);
  });

  test("serves its app as an MCP tool", async () => {
    const deploy = bundled(projectWith().build());
    deploy.write({ "script.yaml": "main: [{ text: Hello }]" });
    const { url } = await startBundle(deploy, ["--script", deploy.path("script.yaml")]);
    for (const kind of CLIENTS) {
      const client = await mcpClient(kind, { url: `${url}/apps/app/mcp` });
      expect(textsOf(await client.call({ message: "Hi" }))[0]).toBe("Hello");
    }
  });

  test("takes serve's options, and checks them as serve does", async () => {
    const deploy = bundled(projectWith({}, { "bad.yaml": "mian: [{ text: Hi }]" }).build());
    expect(deploy.adk(["--host", "0.0.0.0"], { env: { ADK_GEN_TOKEN: undefined } })).toMatchObject({ status: 2 });
    expect(deploy.adk([], { env: { ADK_GEN_TOKEN: "" } }).stderr).toContain("ADK_GEN_TOKEN is set but empty");
    const keyless = await startBundle(deploy, ["--store", "memory", "--model", "openai/m"], { OPENAI_API_KEY: "" });
    await expect.poll(() => keyless.output.stderr).toContain("warning: the model openai/m needs a key");
    deploy.write({ "bad.yaml": "mian: [{ text: Hi }]", "good.yaml": "main: [{ text: Hi }]" });
    expect(deploy.adk(["--script", "bad.yaml"])).toMatchObject(failed('did you mean "main"'));
    const store = POSTGRES ? await newDatabase("postgres") : "memory";
    const server = await startBundle(deploy, ["--store", store, "--script", deploy.path("good.yaml")]);
    expect(await server.ask("app")).toBe("Hi");
    expect(deploy.has(".adk-gen")).toBe(false);
    server.child.kill("SIGTERM");
    expect(await server.exited).toBe(0);
  });

  test("takes locals from JSON or JavaScript, and says that it cannot load TypeScript", async () => {
    const deploy = bundled(projectWithHandler("export default { probe: (_, ctx) => ctx.locals.team };"));
    deploy.write({
      "script.yaml": "main: [{ call: probe }, { echo: true }]",
      "locals.json": '{ "team": "locals.json" }',
      "locals.js": 'export default { team: "locals.js" };',
      "locals.ts": "export default {};",
    });
    for (const file of ["locals.json", "locals.js"]) {
      const server = await startBundle(deploy, ["--script", deploy.path("script.yaml"), "--locals", deploy.path(file)]);
      expect(JSON.parse(await server.ask("app"))).toEqual({ result: file });
    }
    const stderr = expect.stringContaining("cannot load TypeScript");
    expect(deploy.adk(["--port", "0", "--locals", "locals.ts"])).toMatchObject({ status: 2, stderr });
  });
});

describe("a sandbox in a bundle", () => {
  test.each([
    ["quickjs", "quickjs.wasm"],
    ["pyodide", "python.wasm"],
  ])("on %s runs, and brings no other language", async (engine, file) => {
    const deploy = bundled(projectWith({ sandboxes: { box: { engine } } }).build());
    expect(JSON.parse(await call(deploy, "box", { code: "6 * 7" })).output).toBe(42);
    expect(pathsIn(deploy).flatMap((path) => /\w+\.wasm$/.exec(path) ?? [])).toEqual([file]);
  });

  test("has its locked and local wheels offline, and an empty folder to write to", async () => {
    const local = wheel("local 2.0");
    const index = await serveIndex([wheel("tiny 1.0")]);
    const python = {
      packages: ["tiny", `../wheels/${local.file}`],
      mounts: { "/out": { from: "../out", access: "read-write", shared: true } },
    };
    const project = projectWith(
      { sandboxes: { python } },
      { [`wheels/${local.file}`]: local.bytes, "out/old.txt": "" },
    );
    for (const command of ["build", "bundle"]) expect(await project.start([command]).exited).toBe(0);
    index.stop();
    const code =
      "import os, tiny, local\nopen('/out/new', 'w').close()\n[tiny.version, local.version, os.listdir('/out')]";
    expect(JSON.parse(await call(moveAway(project, "deploy"), "python", { code })).output).toEqual([
      "1.0",
      "2.0",
      ["new"],
    ]);
  });

  test("has its read-only mount, without secrets, stores, sessions' files or links that lead out", async () => {
    const left = [".env", "deep/.env.local", ".git/config", "deep/.adk-gen/x", "adk-session-1/notes", "drop/report"];
    const project = projectWith(
      {
        sandboxes: {
          python: { mounts: { "/data": { from: "../data" } } },
          writer: { mounts: { "/drop": { from: "../data/drop", access: "read-write" } } },
        },
      },
      {
        ...Object.fromEntries(left.map((path) => [`data/${path}`, "private"])),
        ".env": "private",
        "data/deep/kept.txt": "kept",
        "data/account.json": JSON.stringify({ key: "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkq" }),
      },
    );
    await (await sqliteStore(project.path("data/chats.db"))).close();
    symlinkSync(project.path(".env"), project.path("data/outer"));
    symlinkSync(project.path("data/deep/kept.txt"), project.path("data/inner"));
    const { stderr } = project.build().adk(["bundle"]);
    expect(stderr).toContain("left out data/.env: it may hold secrets");
    const deploy = moveAway(project, "deploy");
    expect(
      pathsIn(deploy)
        .filter((path) => /^(data\/|\.env)/.test(path))
        .sort(),
    ).toEqual(["data/deep", "data/deep/kept.txt", "data/drop", "data/inner"]);
    expect(JSON.parse(await call(deploy, "python", { code: "open('/data/inner').read()" })).output).toBe("kept");
  });

  test("keeps an absolute mount as it is, and does not start without it", () => {
    const outside = scratchDir();
    const project = projectWith({ sandboxes: { python: { mounts: { "/data": { from: outside } } } } }).build();
    expect(project.adk(["bundle"])).toMatchObject({ status: 0, stderr: expect.stringContaining(`needs ${outside}`) });
    rmSync(outside, { recursive: true });
    expect(moveAway(project, "deploy").adk(["--port", "0"])).toMatchObject(failed("mounted at /data, does not exist"));
  });

  test("cannot mount a folder that a relative path or a link reaches outside the project", () => {
    const outside = scratchDir();
    for (const from of [`../../${outside.split("/").at(-1)}`, "linked"]) {
      const project = projectWith({ sandboxes: { python: { mounts: { "/data": { from } } } } });
      symlinkSync(outside, project.path("spec/linked"));
      expect(project.build().adk(["bundle"])).toMatchObject(failed("/data .* outside the project"));
      expect(project.has("deploy")).toBe(false);
    }
  });
});

describe("handlers in a bundle", () => {
  test.each(["module", "commonjs"])("keep their packages and the files beside them, in a %s project", async (type) => {
    const project = projectWithHandler(
      `import { readFileSync } from "node:fs";
      import { AdkError } from "adk-gen";
      import first from "first";
      import second from "second/index";
      import { Fault } from "plugin";
      import settings from "./settings.json";
      // A comment may mention __dirname.
      const beside = readFileSync(new URL("./a note.txt", import.meta.url), "utf8");
      export default { probe: () => [first, second, beside, settings.word, Fault === AdkError].join() };`,
      {
        "package.json": JSON.stringify({ type }),
        "spec/a note.txt": "beside",
        "spec/settings.json": '{ "word": "json" }',
      },
    );
    project.write({
      ...npmPackage("node_modules/first", { dependencies: { shared: "1" } }, 'module.exports = require("shared")'),
      ...npmPackage("node_modules/second", { dependencies: { shared: "2" } }, 'module.exports = require("shared")'),
      ...npmPackage("node_modules/shared", {}, 'module.exports = require("fs").readFileSync(__dirname + "/v", "utf8")'),
      "node_modules/shared/v": "one",
      ...npmPackage("node_modules/second/node_modules/shared", {}, 'module.exports = "two"'),
      ...npmPackage(
        "node_modules/plugin",
        { peerDependencies: { "adk-gen": "*" } },
        'export { AdkError as Fault } from "adk-gen"',
      ),
    });
    expect(await call(bundled(project), "probe")).toContain("one,two,beside,json,true");
  });

  test("keep a native package, and the bundle then refuses another platform", async () => {
    const project = projectWithHandler(`
      import addon from "addon";
      export default { probe: () => typeof addon.DatabaseSync };`);
    const prebuilt = `node_modules/@photostructure/sqlite/prebuilds/${process.platform}-${process.arch}`;
    project.write({
      ...npmPackage("node_modules/addon", {}, 'module.exports = require("./built.node")'),
      "node_modules/addon/built.node": readFileSync(packageFile(`${prebuilt}/@photostructure+sqlite.glibc.node`)),
    });
    const deploy = bundled(project);
    expect(await call(deploy, "probe")).toContain("function");
    deploy.edit("adk-gen-files/apps.json", process.arch, "other");
    expect(deploy.read("Dockerfile")).toContain("RUN node server.js --help");
    expect(deploy.adk(["--help"])).toMatchObject(failed("holds addon for .*other.*, and cannot run on"));
  });

  test("get the sandbox and the SDKs that they use themselves", async () => {
    const { declaration, env } = await greetingProvider("gemini");
    const project = projectWithHandler(`
      import { modelAgent, oneShotExecutor, providerModel, Runner } from "adk-gen";
      const model = providerModel(${JSON.stringify(declaration)}, { env: ${JSON.stringify(env)} });
      const runner = new Runner({ appName: "inner", agent: modelAgent({ name: "a", instruction: "", model }) });
      export default {
        probe: async () => (await runner.ask({ userId: "u", sessionId: "s", message: "Hi" })).text +
          (await oneShotExecutor().execute({ code: "6 * 7" })).output,
      };`);
    expect(await call(bundled(project), "probe")).toContain("Hello42");
  });

  test("get JavaScript when they make a tool for it", async () => {
    const project = projectWithHandler(`
      import { javascriptTool } from "adk-gen";
      const js = javascriptTool({ name: "js" });
      export default { probe: async (_, ctx) => "got" + (await js.execute({ code: "6 * 7" }, ctx)).output };`);
    expect(await call(bundled(project), "probe")).toContain("got42");
  });

  test.each([
    ["export default { probe: () => import.meta.dirname };", "uses its own location"],
    ['export default { probe: () => new URL("../.env", import.meta.url).href };', "may hold secrets"],
    ['export default { probe: () => new URL("./absent", import.meta.url).href };', "does not exist"],
    ['import absent from "absent"; export default { probe: absent };', 'handlers.ts:1:20: Could not resolve "absent"'],
    ["export const probe = () => 1;", "must default-export"],
  ])("are refused for: %s", (handlers, words) => {
    const project = projectWithHandler(handlers, { ".env": "private" });
    expect(project.adk(["bundle"])).toMatchObject(failed(words));
    expect(project.has("deploy")).toBe(false);
  });
});

describe("an MCP command in a bundle", () => {
  test("runs the project's own script", async () => {
    const files = { "spec/server.mjs": readFileSync(packageFile("test/mcp/plain-server.mjs")) };
    const project = projectWith({ mcp: { plain: { command: "node", args: ["server.mjs"] } } }, files).build();
    const line = '{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"Said"}]}}';
    expect(await call(bundled(project), "say", { line })).toContain("Said");
  });

  test("runs an installed package without npx, on the folder that it is given", async () => {
    const name = "@modelcontextprotocol/server-filesystem";
    const project = projectWith(
      { mcp: { files: { command: "npx", args: ["--no", "mcp-server-filesystem", "pages"] } } },
      { "package.json": JSON.stringify({ dependencies: { [name]: "*" } }), "spec/pages/leave.md": "25 days" },
    );
    mkdirSync(project.path("node_modules/@modelcontextprotocol"));
    symlinkSync(packageFile(`node_modules/${name}`), project.path(`node_modules/${name}`));
    expect(await call(bundled(project.build()), "read_text_file", { path: "leave.md" })).toContain("25 days");
  });

  test("is refused if npx would download it, and named if the server must have it", () => {
    const bundle = (files: object) => projectWith({ mcp: { files } }).build().adk(["bundle"]);
    expect(bundle({ command: "npx", args: ["-y", "absent"] })).toMatchObject(failed('"files" cannot be bundled'));
    expect(bundle({ command: "uvx" })).toMatchObject({ status: 0, stderr: expect.stringContaining("the program uvx") });
  });
});

describe("the bundle's folder", () => {
  test("is not written from stale generated code", () => {
    const project = projectWith().build();
    project.edit("spec/app.agent.yaml", "Help.", "Help more.");
    expect(project.adk(["bundle"])).toMatchObject(failed('stale.*run "adk-gen build"'));
    expect(project.has("deploy")).toBe(false);
  });

  test("is never one that the command did not make", () => {
    const project = projectWith({}, { "deploy/server.js": "mine", "own/adk-gen-files/notes": "mine" }).build();
    for (const args of [[], ["--to", "."], ["--to", "deploy/server.js"], ["--beside", "own"]]) {
      expect(project.adk(["bundle", ...args])).toMatchObject(failed("adk-gen did not make it"));
    }
    expect(project.read("deploy/server.js")).toBe("mine");
  });

  test("is replaced by the next bundle, which keeps what others have put there", () => {
    const python = { mounts: { "/data": { from: "data" } } };
    const project = projectWith({ sandboxes: { python } }, { "spec/data/old.txt": "" }).build();
    expect(project.adk(["bundle", "--to", "out/site"])).toMatchObject(ok);
    rmSync(project.path("spec/data/old.txt"));
    project.write({ "spec/data/new.txt": "", "out/site/.adk-gen/sessions.db": "sessions" });
    expect(project.adk(["bundle", "--to", "out/site"]).stderr).toContain("kept out/site/.adk-gen,");
    expect(["old", "new"].map((name) => project.has(`out/site/spec/data/${name}.txt`))).toEqual([false, true]);
    expect(project.read("out/site/.adk-gen/sessions.db")).toBe("sessions");

    project.write({ "spec/data/both.txt": "", "out/site/spec/data/both.txt": "mine" });
    expect(project.adk(["bundle", "--to", "out/site"])).toMatchObject(failed("both.txt is in the bundle's way"));
    expect(project.read("out/site/spec/data/both.txt")).toBe("mine");
  });
});

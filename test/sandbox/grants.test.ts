import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  exitLoop,
  functionTool,
  javascriptTool,
  mcpToolset,
  modelAgent,
  oneShotExecutor,
  pythonTool,
  Runner,
  replExecutor,
  scriptedModel,
  sqliteStore,
  toolset,
} from "adk-gen";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runnerOf } from "../support/agents.js";
import { folderWith } from "./harness.js";

const project = folderWith({ "node_modules/a/index.js": "", "data/a.csv": "", "wheels/a.whl": "", "cache/a": "" });
const served = folderWith({ ".adk-gen/sessions.db": "" });
symlinkSync(join(project, "node_modules"), join(project, "data/link"), "junction");

const writable = (folder: string) => ({ mounts: { "/out": { from: join(project, folder), access: "read-write" } } });
const host = (options: object) => ({ functions: [functionTool({ name: "f", execute: () => 1, ...options })] });
const wheel = { name: "a", version: "1", file: "a.whl", sha256: "0".repeat(64), path: join(project, "wheels/a.whl") };
const data = { from: join(project, "data") };

describe.each([
  ["pythonTool", (grants) => pythonTool({ name: "python", ...grants })],
  ["oneShotExecutor", oneShotExecutor],
  ["replExecutor", replExecutor],
])("%s refuses what the build refuses", (_, create) => {
  test.each([
    ["needs approval", { engine: "native", clock: true, ...host({ approval: "always" }) }],
    ["needs approval", { engine: "native", clock: true, ...host({ approval: () => false }) }],
    ["is a sandbox", { functions: [pythonTool({ name: "inner" })] }],
    ["steers a turn", { functions: [exitLoop] }],
    ["/data and /data/raw overlap", { mounts: { "/data": data, "/data/raw": data } }],
    ["rewrite node_modules", writable("node_modules/new")],
    ["rewrite node_modules", writable("data/link/new")],
    ["rewrite node_modules", writable(".")],
    ["rewrite the package cache", writable("cache/wheels")],
    ["rewrite the wheel", { ...writable("wheels"), packages: [wheel] }],
    ["expose the session store", { mounts: { "/all": { from: served } } }],
    ["~ is not expanded", { mounts: { "/out": { from: "~/out", access: "read-write" } } }],
    ["access", { mounts: { "/data": { ...data, access: "rw" } } }],
    ["readonly", { mounts: { "/data": { ...data, readonly: true } } }],
    ["clock", { clock: "false" }],
    ["network", { network: true }],
    ["there is no limit timeout;", { limits: { timeout: 5 } }],
    ["limits.memoryBytes must be", { limits: { memoryBytes: 256 } }],
    ["limits.deadlineMs must be", { limits: { deadlineMs: Number.POSITIVE_INFINITY } }],
  ])("%s", (problem, grants) => {
    vi.stubEnv("ADK_GEN_CACHE_DIR", join(project, "cache"));
    onTestFinished(() => void vi.unstubAllEnvs());
    const refusal = expect.objectContaining({ kind: "config", message: expect.stringContaining(problem) });
    expect(() => create(grants)).toThrow(refusal);
    expect(existsSync(join(project, "node_modules/new"))).toBe(false);
  });
});

describe("a sandbox's functions", () => {
  const named = (name: string, more = {}) => functionTool({ name, execute: () => 1, ...more });
  const kit = (...tools) => toolset({ name: "kit", tools });
  const pay = named("pay", { approval: "always" });
  const payer = modelAgent({ name: "payer", model: scriptedModel({}), instruction: "", tools: [pay] });
  const native = { engine: "native", clock: true };

  test.each([
    ['"exit_loop", in the toolset "kit", steers a turn', {}, [kit(exitLoop)]],
    ['"inner", in the toolset "kit", is a sandbox', {}, [kit(pythonTool({ name: "inner" }))]],
    ['"pay", in the toolset "kit", is listed twice', {}, [pay, kit(named("pay"))]],
    ['"pay" is listed twice', {}, [pay, mcpToolset({ name: "pay", command: "unused" })]],
    ['"pay", in the toolset "kit", needs approval', native, [kit(pay)]],
    ['"payer" can call "pay", which needs approval', native, [payer]],
  ])("are refused where %s", (problem, grants, functions) => {
    expect(() => pythonTool({ name: "python", ...grants, functions })).toThrow(problem);
  });

  test("may hold one function both alone and in a toolset", () => {
    expect(pythonTool({ name: "python", functions: [pay, kit(pay)] }).description).toContain("def pay(");
  });

  test("follow the rules of the sandbox's language", () => {
    expect(javascriptTool({ name: "js", functions: [named("print")] }).description).toContain("function print(");
    expect(() => javascriptTool({ name: "js", functions: [named("console")] })).toThrow("is a JavaScript global");
    expect(() => javascriptTool({ name: "js", packages: [wheel] })).toThrow("the quickjs engine has no packages");
  });
});

test("an unknown mode is refused", () => {
  expect(() => pythonTool({ name: "python", mode: "REPL" })).toThrow('the mode must be "one-shot" or "repl"');
});

test("a policy may leave one subfolder of a mount writable, and cannot set a limit out of range", async () => {
  const python = oneShotExecutor({ mounts: { "/out": { from: folderWith({ "sub/a": "" }), access: "read-write" } } });
  onTestFinished(() => python.stop());
  const code = "import os\n[os.access(path, os.W_OK) for path in ('/out', '/out/sub')]";
  const policy = { mounts: { "/out": "read-only", "/out/sub": "read-write" } };
  expect((await python.execute({ code, policy })).output).toEqual([false, true]);
  await expect(python.execute({ code, policy: { limits: { timeoutMs: -1 } } })).rejects.toThrow("limits.timeoutMs");
});

describe("a runner", () => {
  const agentWith = (tools, steps = []) =>
    modelAgent({ name: "agent", model: scriptedModel({ agent: steps }), instruction: "", tools });

  test("refuses a sandbox that could rewrite another's wheel", () => {
    const tools = [pythonTool({ name: "a", ...writable("wheels") }), pythonTool({ name: "b", packages: [wheel] })];
    expect(() => new Runner({ appName: "app", agent: agentWith(tools) })).toThrow("rewrite the wheel");
  });

  test("keeps its store from a sandbox that it is given, and from one that a toolset makes", async () => {
    const from = folderWith();
    const store = await sqliteStore(join(from, "sessions.db"));
    onTestFinished(() => store.close());
    const python = () => pythonTool({ name: "python", mounts: { "/data": { from } } });
    expect(() => new Runner({ appName: "app", agent: agentWith([python()]), store })).toThrow("session store");

    const steps = [{ call: "python", args: { code: "1" } }, { echo: true }];
    const { text } = await runnerOf(agentWith([{ name: "late", tools: () => [python()] }], steps), store).say("go");
    expect(JSON.parse(text)).toMatchObject({ status: "rejected", stderr: expect.stringContaining("session store") });
  });
});

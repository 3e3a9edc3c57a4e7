import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { compileEngine } from "../../runtime/sandbox/engines/quickjs/worker/instances.js";
import type { Host } from "../../runtime/sandbox/engines/wasm/realm/host.js";
import { readBase } from "../../runtime/sandbox/engines/wasm/worker/base.js";
import { Heap } from "../../runtime/sandbox/engines/wasm/worker/heap.js";
import { sandboxWith } from "../sandbox/harness.js";

const FOLDER = resolve("dist/sandbox/quickjs");
const javascript = sandboxWith({ engine: "quickjs" });

test("code made from strings sees the same globals, and none of Node's or of the realm's", async () => {
  const code = `const outer = console.log.constructor("return this")();
    [outer === globalThis, ["require", "fetch", "Buffer", "WebAssembly", "realm"].filter((name) => name in outer),
      Object.keys(outer).filter((name) => name.startsWith("native")), eval("process").env, process.binding]`;
  expect(await javascript.value(code)).toEqual([true, [], [], {}, null]);
});

test("no module is loaded from a file", async () => {
  const code = `import fs from "fs"; fs.writeFileSync("/tmp/a.js", "console.log(1)"); await eval("import('/tmp/a.js')")`;
  expect(await javascript.run(code)).toMatchObject({ status: "failed", stdout: "" });
  expect(await javascript.value("(await import('fs')).readdirSync('/')")).toEqual(["dev", "tmp"]);
});

test.each([
  "Date.now()",
  "new Date()",
  "Date(0)",
  "new (new Date(0).constructor)()",
  "new (class extends Date {})()",
  "Reflect.construct(structuredClone(new Date(0)).constructor, [])",
])("without the clock, %s throws", async (code) => {
  expect(await javascript.failure(code)).toContain("the clock is not granted");
});

test("without the clock, given dates work in UTC, and nothing else shows the present", async () => {
  const code = `import fs from "fs"; fs.writeFileSync("a", "");
    [new Date(2020, 0, 2), new Date(0) instanceof Date, fs.statSync("a").mtime, performance.timeOrigin, performance.now() < 60_000]`;
  expect(await javascript.value(code)).toEqual(["2020-01-02T00:00:00.000Z", true, "2000-01-01T00:00:00.000Z", 0, true]);
});

test("a reset leaves no byte of a session, and no memory that it added", () => {
  const heap = new Heap(readBase(FOLDER), compileEngine(FOLDER, {} as Host));
  const memory = (): Buffer => Buffer.from(heap.interpreter.memory);
  const pristine = Buffer.from(memory());
  for (const added of [0, 2 ** 16]) {
    heap.interpreter.growTo(pristine.length + added);
    memory().fill("mine");
    heap.reset();
    expect(memory().equals(pristine)).toBe(true);
  }
});

test("the parsers are only in this engine's realm", () => {
  const files = ["quickjs/realm.js", "quickjs/thread.cjs", "realm.js", "thread.cjs"];
  const parsing = files.filter((file) => readFileSync(`dist/sandbox/${file}`, "utf8").includes("ecmaVersion"));
  expect(parsing).toEqual(["quickjs/realm.js"]);
});

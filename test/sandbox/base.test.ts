import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pyodideBuild } from "../../runtime/sandbox/engines/pyodide/build.js";
import { sealedImports } from "../../runtime/sandbox/engines/wasm/realm/seal.js";
import { CHUNK_BYTES, readBase } from "../../runtime/sandbox/engines/wasm/worker/base.js";
import { sandboxWith } from "./harness.js";

test("the base holds no pointer to a trampoline, which only some versions of Node could supply", () => {
  const module = new WebAssembly.Module(readFileSync(join(pyodideBuild().base.program, "python.wasm")));
  const instance = new WebAssembly.Instance(
    module,
    sealedImports(module, {}, () => false),
  );
  const symbols = instance.exports as Record<"_PyRuntime" | "_PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET", WebAssembly.Global>;
  const { chunks } = readBase(pyodideBuild().base.program);
  const word = (address: number) => chunks[Math.floor(address / CHUNK_BYTES)]?.readUInt32LE(address % CHUNK_BYTES) ?? 0;
  const offset = word(symbols._PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET.value);
  expect(offset).toBeGreaterThan(0);
  expect(word(symbols._PyRuntime.value + offset)).toBe(0);
});

test("a session's descriptors start afresh, whatever another has left open", async () => {
  const python = sandboxWith({ mode: "repl" });
  await python.value("f = open('f', 'w')", { sessionId: "a" });
  expect(await python.value("import os\nos.open('/dev/null', 0)", { sessionId: "b" })).toBe(3);
});

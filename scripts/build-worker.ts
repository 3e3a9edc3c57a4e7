// The steps of a build that the engines in WebAssembly share.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { hashOfPacked, packFiles } from "../runtime/sandbox/engines/wasm/base-parts.js";
import type { BaseManifest } from "../runtime/sandbox/engines/wasm/protocol.js";
import type { Interpreter } from "../runtime/sandbox/engines/wasm/realm/interpreter.js";
import type { BuildFacts } from "../runtime/sandbox/engines/wasm/shipped-build.js";
import { CHUNK_BYTES, chunkOf, ZERO_CHUNK } from "../runtime/sandbox/engines/wasm/worker/base.js";

const ENGINES = "runtime/sandbox/engines";

/** The files of an engine's folder that stand for all of it. `build.json` holds the hashes of the large ones. */
export const STAMPED_FILES: readonly string[] = ["build.json", "main.cjs", "thread.cjs", "realm.js"];

export async function bundleWorker(engine: string, outdir: string): Promise<void> {
  const shared = { bundle: true, outdir, target: "node20.19" };
  await Promise.all([
    build({ ...shared, entryPoints: { realm: `${ENGINES}/${engine}/realm/interpreter.ts` }, globalName: "realm" }),
    // CommonJS starts sooner than a module does.
    build({
      ...shared,
      entryPoints: { main: `${ENGINES}/${engine}/worker/main.ts`, thread: `${ENGINES}/${engine}/worker/thread.ts` },
      outExtension: { ".js": ".cjs" },
      platform: "node",
    }),
  ]);
}

/** Saves a booted interpreter's memory. `own` is the engine's part of the manifest. */
export function writeBase<Own extends { entry: number }>(folder: string, interpreter: Interpreter, own: Own): void {
  const { heapEnd, stack } = interpreter;
  const memory = Buffer.from(interpreter.memory).fill(0, stack.start, stack.end);
  const indexes = Array.from({ length: Math.ceil(heapEnd / CHUNK_BYTES) }, (_, index) => index);
  const chunks = indexes.filter((index) => !chunkOf(memory, index).equals(ZERO_CHUNK));
  writeFileSync(join(folder, "base.bin"), Buffer.concat(chunks.map((index) => chunkOf(memory, index))));
  writeFileSync(join(folder, "base.json"), JSON.stringify({ ...own, heapEnd, chunks } satisfies BaseManifest));
}

export async function describeBuild(
  folder: string,
  base: readonly string[],
  wasm: readonly string[],
): Promise<BuildFacts> {
  const hash = await hashOfPacked(await packFiles(folder, base));
  return { hash, wasm: hashOfFiles(wasm.map((file) => resolve(folder, file))) };
}

export function hashOfFiles(files: readonly string[]): string {
  return files.reduce((hash, file) => hash.update(readFileSync(file)), createHash("sha256")).digest("hex");
}

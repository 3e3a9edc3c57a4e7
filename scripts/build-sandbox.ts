import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve } from "node:path";
import { build } from "esbuild";
import { realPath } from "../runtime/machine/host-path.js";
import {
  hashOfPacked,
  packFiles,
  type SandboxBuild,
  STOCK_FILES,
} from "../runtime/sandbox/engines/pyodide/base-parts.js";
import type { BaseManifest } from "../runtime/sandbox/engines/pyodide/protocol.js";
import { CHUNK_BYTES, chunkOf, ZERO_CHUNK } from "../runtime/sandbox/engines/pyodide/worker/base.js";
import { DiskQuota } from "../runtime/sandbox/files/disk-quota.js";
import { bootInterpreter } from "./boot-interpreter.js";

const OUT = resolve("dist/sandbox");
const LIBRARY = join(OUT, "lib");
const GUEST = "runtime/sandbox/engines/pyodide/guest";
const SHARED_GUEST = "runtime/sandbox/python/_sandbox_shared";
const NATIVE_GUEST = "runtime/sandbox/engines/native/guest/_sandbox_native";
const PYODIDE = dirname(createRequire(import.meta.url).resolve("pyodide/package.json"));
const TIME_ZONES = "vendor/tzdata.zip";

/** Writes all that a worker needs. The base takes some seconds, so it is kept while its inputs are the same. */
export async function buildSandbox(): Promise<void> {
  await bundleWorker();
  const inputs = hashInputs();
  const buildFile = join(OUT, "build.json");
  if (fs.existsSync(buildFile) && JSON.parse(fs.readFileSync(buildFile, "utf8")).inputs === inputs) return;
  fs.rmSync(buildFile, { force: true });
  fs.copyFileSync(join(PYODIDE, "pyodide.asm.wasm"), join(OUT, "python.wasm"));
  buildLibrary();
  fs.writeFileSync(join(OUT, "base.json"), JSON.stringify({ ...buildBase(), sharesAddresses: true }));
  const hash = await hashOfPacked(await packFiles(OUT, STOCK_FILES));
  const pyodide = createHash("sha256")
    .update(fs.readFileSync(join(OUT, "python.wasm")))
    .digest("hex");
  fs.writeFileSync(buildFile, JSON.stringify({ inputs, hash, pyodide } satisfies SandboxBuild));
}

async function bundleWorker(): Promise<void> {
  const shared = { bundle: true, outdir: OUT, target: "node20.19" };
  await Promise.all([
    build({
      ...shared,
      entryPoints: { realm: "runtime/sandbox/engines/pyodide/realm/interpreter.ts" },
      globalName: "realm",
    }),
    // CommonJS starts sooner than a module does.
    build({
      ...shared,
      entryPoints: [
        "runtime/sandbox/engines/pyodide/worker/main.ts",
        "runtime/sandbox/engines/pyodide/worker/thread.ts",
      ],
      outExtension: { ".js": ".cjs" },
      platform: "node",
    }),
  ]);
}

/** Copies the native engine's Python, and gives the files that it has written. */
export function buildNativeGuest(): string[] {
  const folder = join(OUT, "native");
  fs.rmSync(folder, { recursive: true, force: true });
  const filter = (path: string): boolean => basename(path) !== "__pycache__";
  for (const source of [NATIVE_GUEST, SHARED_GUEST])
    fs.cpSync(source, join(folder, basename(source)), { recursive: true, filter });
  return pythonFiles(folder);
}

function pythonFiles(folder: string): string[] {
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".py"));
  return names.sort().map((name) => join(folder, name));
}

function hashInputs(): string {
  const files = [
    ...[GUEST, SHARED_GUEST].flatMap(pythonFiles),
    join(PYODIDE, "package.json"),
    join(OUT, "realm.js"),
    TIME_ZONES,
    "runtime/sandbox/engines/pyodide/base-parts.ts",
    "runtime/sandbox/engines/pyodide/worker/base.ts",
    // A cached package base is keyed by this base, and depends on where these put the libraries.
    "runtime/sandbox/engines/pyodide/worker/package-base.ts",
    "runtime/sandbox/engines/pyodide/worker/side-modules.ts",
    "scripts/boot-interpreter.ts",
    "scripts/build-sandbox.ts",
  ];
  return files.reduce((hash, file) => hash.update(fs.readFileSync(file)), createHash("sha256")).digest("hex");
}

function buildLibrary(): void {
  const stock = join(OUT, "stock");
  fs.mkdirSync(LIBRARY, { recursive: true });
  fs.cpSync(GUEST, join(stock, "python3.14/site-packages"), { recursive: true });
  fs.cpSync(SHARED_GUEST, join(stock, "python3.14/site-packages", basename(SHARED_GUEST)), { recursive: true });
  fs.copyFileSync(join(PYODIDE, "python_stdlib.zip"), join(stock, "python314.zip"));
  fs.copyFileSync(TIME_ZONES, join(LIBRARY, "tzdata.zip"));
  try {
    const interpreter = bootInterpreter(OUT, {
      "/lib": { root: realPath(stock) },
      "/out": { root: realPath(LIBRARY), quota: new DiskQuota(Number.POSITIVE_INFINITY, []) },
    });
    interpreter.call(interpreter.findFunction("build_library", "build"));
  } finally {
    fs.rmSync(stock, { recursive: true });
  }
}

function buildBase(): BaseManifest {
  const interpreter = bootInterpreter(OUT, { "/lib": { root: realPath(LIBRARY) } });
  const entry = interpreter.findFunction("_sandbox.calls", "run");
  const preloadEntry = interpreter.findFunction("_sandbox.packages", "preload");
  interpreter.call(interpreter.findFunction("_sandbox.base", "prepare"));
  const { heapEnd, stack } = interpreter;
  const memory = Buffer.from(interpreter.memory).fill(0, stack.start, stack.end);
  const indexes = Array.from({ length: Math.ceil(heapEnd / CHUNK_BYTES) }, (_, index) => index);
  const chunks = indexes.filter((index) => !chunkOf(memory, index).equals(ZERO_CHUNK));
  const stored = Buffer.concat(chunks.map((index) => chunkOf(memory, index)));
  fs.writeFileSync(join(OUT, "base.bin"), stored);
  return { entry, preloadEntry, heapEnd, chunks };
}

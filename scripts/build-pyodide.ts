import * as fs from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "../runtime/machine/host-path.js";
import { STOCK_FILES } from "../runtime/sandbox/engines/pyodide/build.js";
import type { Interpreter } from "../runtime/sandbox/engines/pyodide/realm/interpreter.js";
import { loadInterpreterClass } from "../runtime/sandbox/engines/wasm/worker/realm.js";
import { DiskQuota } from "../runtime/sandbox/files/disk-quota.js";
import type { HostFolder } from "../runtime/sandbox/files/host-volume.js";
import { bootHost } from "./boot-host.js";
import { bundleWorker, describeBuild, hashOfFiles, writeBase } from "./build-worker.js";
import { patchPython } from "./patch-python/patch-python.js";

const OUT = resolve("dist/sandbox");
const LIBRARY = join(OUT, "lib");
const GUEST = "runtime/sandbox/engines/pyodide/guest";
const SHARED_GUEST = "runtime/sandbox/python/_sandbox_shared";
const NATIVE_GUEST = "runtime/sandbox/engines/native/guest/_sandbox_native";
const PYODIDE = dirname(createRequire(import.meta.url).resolve("pyodide/package.json"));
const MODULE = join(PYODIDE, "pyodide.asm.wasm");
const PATCHES = "scripts/patch-python";
const TIME_ZONES = "vendor/tzdata.zip";

/** Writes all that a worker needs. The base takes some seconds, so it is kept while its inputs are the same. */
export async function buildPyodide(): Promise<void> {
  await bundleWorker("pyodide", OUT);
  const inputs = hashInputs();
  const buildFile = join(OUT, "build.json");
  if (fs.existsSync(buildFile) && JSON.parse(fs.readFileSync(buildFile, "utf8")).inputs === inputs) return;
  fs.rmSync(buildFile, { force: true });
  fs.writeFileSync(join(OUT, "python.wasm"), patchPython(fs.readFileSync(MODULE)));
  buildLibrary();
  buildBase();
  fs.writeFileSync(buildFile, JSON.stringify({ inputs, ...(await describeBuild(OUT, STOCK_FILES, [MODULE])) }));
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
  return hashOfFiles([
    ...[GUEST, SHARED_GUEST].flatMap(pythonFiles),
    ...fs.readdirSync(PATCHES).map((name) => join(PATCHES, name)),
    join(PYODIDE, "package.json"),
    join(OUT, "realm.js"),
    TIME_ZONES,
    "runtime/sandbox/engines/pyodide/build.ts",
    "runtime/sandbox/engines/wasm/base-parts.ts",
    "runtime/sandbox/engines/wasm/worker/base.ts",
    // A cached package base is keyed by this base, and depends on where these put the libraries.
    "runtime/sandbox/engines/pyodide/worker/package-base.ts",
    "runtime/sandbox/engines/pyodide/worker/side-modules.ts",
    "scripts/boot-host.ts",
    "scripts/build-pyodide.ts",
    "scripts/build-worker.ts",
  ]);
}

function buildLibrary(): void {
  const stock = join(OUT, "stock");
  fs.mkdirSync(LIBRARY, { recursive: true });
  fs.cpSync(GUEST, join(stock, "python3.14/site-packages"), { recursive: true });
  fs.cpSync(SHARED_GUEST, join(stock, "python3.14/site-packages", basename(SHARED_GUEST)), { recursive: true });
  fs.copyFileSync(join(PYODIDE, "python_stdlib.zip"), join(stock, "python314.zip"));
  fs.copyFileSync(TIME_ZONES, join(LIBRARY, "tzdata.zip"));
  try {
    const interpreter = boot({
      "/lib": { root: realPath(stock) },
      "/out": { root: realPath(LIBRARY), quota: new DiskQuota(Number.POSITIVE_INFINITY, []) },
    });
    interpreter.call(interpreter.findFunction("build_library", "build"));
  } finally {
    fs.rmSync(stock, { recursive: true });
  }
}

function buildBase(): void {
  const interpreter = boot({ "/lib": { root: realPath(LIBRARY) } });
  const entry = interpreter.findFunction("_sandbox.calls", "run");
  const preloadEntry = interpreter.findFunction("_sandbox.packages", "preload");
  interpreter.call(interpreter.findFunction("_sandbox.base", "prepare"));
  writeBase(OUT, interpreter, { entry, preloadEntry, sharesAddresses: true });
}

/** Starts CPython in this process, under the same seal as in a worker. */
function boot(folders: Readonly<Record<string, HostFolder>>): Interpreter {
  const module = new WebAssembly.Module(fs.readFileSync(join(OUT, "python.wasm")));
  const interpreter = new (loadInterpreterClass<typeof Interpreter>(OUT))(module, bootHost(folders));
  interpreter.boot();
  return interpreter;
}

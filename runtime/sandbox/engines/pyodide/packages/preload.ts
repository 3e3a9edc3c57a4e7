import { isStray, outermostModules } from "../../../../../packaging/install/modules.js";
import { FileSystem, INITIAL_FILES } from "../../../files/file-system.js";
import { completeLimits } from "../../../grants/limits.js";
import { type CallReport, runOnWorker } from "../../wasm/call.js";
import { memoryCapFor } from "../../wasm/pool/worker-need.js";
import { WorkerProcess } from "../../wasm/pool/worker-process.js";
import type { CallMessage } from "../../wasm/protocol.js";
import { libraryFolders, pyodideBuild } from "../build.js";
import { MAX_PRELOAD_BYTES, SITE_PACKAGES } from "./layout.js";

const TIMEOUT_MS = 60_000;
/** Python names a module on a line that starts with NUL, before it imports it and again if that went well. */
const NAMED = /^\0(\w+)$/gm;

/**
 * Imports the top-level modules among `files` in a confined worker that has no mounts, variables or functions, and
 * gives the layer that this leaves. A module that fails is left for the session that wants it, which sees the reason.
 */
export async function preload(folder: string, files: readonly string[], signal: AbortSignal): Promise<Uint8Array> {
  let modules = outermostModules(files).filter((name) => !name.includes(".") && !isStray(name));
  for (;;) {
    const { saved, output, ending, detail, captured } = await importAll(folder, modules, signal);
    signal.throwIfAborted();
    const [layer] = saved?.layers ?? [];
    if (layer && output === true) return layer.read(0, layer.size);
    const named = [...captured.stdout.matchAll(NAMED)].map(([, name]) => name);
    const rest = modules.filter((name) => named.filter((other) => other === name).length !== 1);
    if (rest.length === modules.length) {
      throw new Error(`the packages cannot be set up (${ending}): ${captured.stderr.trim() || detail}`);
    }
    modules = rest;
  }
}

async function importAll(folder: string, modules: readonly string[], signal: AbortSignal): Promise<CallReport> {
  const { memoryBytes, outputBytes } = completeLimits({ memoryBytes: MAX_PRELOAD_BYTES });
  const message: CallMessage = {
    request: JSON.stringify({ folder: SITE_PACKAGES, modules }),
    start: "base",
    save: true,
    // A package base is one layer, however large.
    layerBytes: Number.MAX_SAFE_INTEGER,
    // A base serves sandboxes with no clock too. A module that needs the date fails here, and is left to each session.
    clock: false,
    monotonicMs: 0,
    memoryBytes,
    outputBytes,
  };
  const base = { ...pyodideBuild().base, packages: { folder, imports: { hash: "", folder, files: [] } } };
  const folders = new Map(libraryFolders(base));
  const files = new FileSystem({ folders, clock: false, tmpBytes: memoryBytes }, INITIAL_FILES);
  const worker = new WorkerProcess(memoryCapFor({ memoryBytes, base }), base);
  const stop = (): void => worker.kill();
  signal.addEventListener("abort", stop);
  worker.keepHostAlive(true);
  try {
    await worker.ready;
    const time = { timeoutMs: TIMEOUT_MS, deadlineMs: TIMEOUT_MS };
    return await runOnWorker(worker, { message, layers: [], time, files, host: { signal } });
  } finally {
    signal.removeEventListener("abort", stop);
    files.finish();
    stop();
    await worker.exited;
  }
}

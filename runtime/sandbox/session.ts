import type { ToolContext } from "../core/context.js";
import { messageOf } from "../core/error.js";
import type { Json } from "../core/json.js";
import type { BaseStore } from "../core/store.js";
import { describeDuration, describeSize } from "../values/units.js";
import type { CheckedGrants } from "./checked-grants.js";
import { libraryFolder, partsOf, stockBase, type WorkerBase } from "./engines/pyodide/base-parts.js";
import { type CallOutcome, runCall } from "./engines/pyodide/call.js";
import { siteFolder } from "./engines/pyodide/packages/layout.js";
import type { PackageSet } from "./engines/pyodide/packages/package-set.js";
import { sharedPool, type WorkerNeed } from "./engines/pyodide/pool/pool.js";
import type { WorkerProcess } from "./engines/pyodide/pool/worker-process.js";
import type { CallMessage } from "./engines/pyodide/protocol.js";
import { findBase } from "./engines/pyodide/stored-bases.js";
import { FileSystem, INITIAL_FILES } from "./files/file-system.js";
import type { HostFolder } from "./files/host-volume.js";
import type { SandboxMode } from "./grants.js";
import { MAX_ARGUMENT_BYTES } from "./host-functions.js";
import { type Image, LOSS_NOTICES, type Loss } from "./images/image.js";
import { bareResult, type PythonResult, withNotice } from "./result.js";

export interface CodeRequest {
  readonly code: string;
  readonly input?: Json | undefined;
  readonly timeoutMs: number;
  /** Whether to discard the session's variables first. */
  readonly reset?: boolean | undefined;
}

/** Where a session that outlives the process comes from. */
export interface SessionSource {
  /** Brings the session up to date. It runs before each call, when no other is running. */
  load(): Promise<void>;
  readonly bases: BaseStore | undefined;
}

const STANDS = "Writes to mounted folders and host function calls that were already made still stand.";
const AFTERMATH: Readonly<Record<SandboxMode, string>> = {
  "one-shot": STANDS,
  repl: `Variables and /tmp were rolled back to how they were before this call. ${STANDS}`,
};

/** One user's line of calls. In REPL mode they run in order, each on the image that the last one left. */
export class Session {
  /** `undefined` until a call has finished, and always in one-shot mode. */
  image: Image | undefined;
  /** What the next result must report. */
  loss: Loss | undefined;
  readonly #mode: SandboxMode;
  readonly #policy: CheckedGrants;
  readonly #folders: ReadonlyMap<string, HostFolder>;
  readonly #packages: PackageSet | undefined;
  #latest: Promise<unknown> = Promise.resolve();
  #pending = 0;

  constructor(
    mode: SandboxMode,
    policy: CheckedGrants,
    folders: ReadonlyMap<string, HostFolder>,
    packages?: PackageSet,
  ) {
    this.#packages = packages;
    this.#mode = mode;
    this.#policy = policy;
    this.#folders = folders;
  }

  get busy(): boolean {
    return this.#pending > 0;
  }

  /** Drops the variables. The next result says so, and gives the reason. */
  lose(loss: Loss): void {
    this.image = undefined;
    this.loss = loss;
  }

  /** Settles once the REPL calls made so far have ended, cancelled ones included. */
  idle(): Promise<unknown> {
    return this.#latest;
  }

  /** What a clean session starts from. */
  async ownBase(): Promise<WorkerBase> {
    return { stock: stockBase(), packages: await this.#packages?.base() };
  }

  /** Rejects only when `ctx.signal` aborts. */
  async execute(request: CodeRequest, ctx: ToolContext, source?: SessionSource): Promise<PythonResult> {
    const earlier = this.#mode === "repl" && this.busy ? this.#latest : undefined;
    const run = (): Promise<PythonResult> => this.#run(request, ctx, source);
    this.#pending++;
    const result = earlier ? settledOrAborted(earlier, ctx.signal).then(run) : run();
    if (this.#mode === "repl") this.#latest = Promise.allSettled([earlier, result]).then(() => {});
    try {
      return await result;
    } finally {
      this.#pending--;
    }
  }

  async #run(request: CodeRequest, ctx: ToolContext, source: SessionSource | undefined): Promise<PythonResult> {
    ctx.signal.throwIfAborted();
    let need: WorkerNeed;
    let worker: WorkerProcess;
    try {
      await source?.load();
      if (request.reset) this.image = this.loss = undefined;
      const base = await this.#baseOfImage(source?.bases, ctx.signal);
      need = { memoryBytes: this.#policy.limits.memoryBytes, base, image: this.image };
      worker = await sharedPool.acquire(need, ctx.signal);
    } catch (error) {
      ctx.signal.throwIfAborted();
      return bareResult("failed", `The Python sandbox could not start: ${messageOf(error)}\n`);
    }

    const started = performance.now();
    const outcome = await this.#runOn(worker, request, ctx).finally(() => sharedPool.release(worker));
    if (outcome.ending === "cancelled") throw ctx.signal.reason;
    if (outcome.ending === "unloadable") {
      this.lose("damaged");
      return this.#run(request, ctx, source);
    }
    // Stopping a call costs its worker, and the next call should not pay for that.
    if (outcome.ending === "timeout") sharedPool.warm(need);
    return this.#report(outcome, request, Math.round(performance.now() - started));
  }

  async #baseOfImage(bases: BaseStore | undefined, signal: AbortSignal): Promise<WorkerBase> {
    const own = await unlessAborted(this.ownBase(), signal);
    const found = this.image ? await findBase(this.image.bases, own, bases) : own;
    if (!found) this.lose("base");
    return found ?? own;
  }

  async #runOn(worker: WorkerProcess, request: CodeRequest, ctx: ToolContext): Promise<CallOutcome> {
    const { image } = this;
    const { clock, limits } = this.#policy;
    const nowMs = performance.timeOrigin + performance.now();
    const startedAtMs = image?.startedAtMs ?? nowMs;
    const resident = image !== undefined && worker.resident?.deref() === image;
    const layers = resident ? [] : (image?.layers ?? []);
    const message: CallMessage = {
      request: this.#requestForPython(request),
      start: resident ? "resident" : image ? { layerSizes: layers.map((layer) => layer.length) } : "base",
      save: this.#mode === "repl",
      clock,
      // Another replica's clock may be ahead of this one.
      monotonicMs: Math.max(nowMs - startedAtMs, 0),
      memoryBytes: limits.memoryBytes,
      outputBytes: limits.outputBytes,
    };
    const { base } = worker;
    const site = base.packages ? [siteFolder(base.packages.folder)] : [];
    const folders = new Map([libraryFolder(base), ...this.#folders, ...site]);
    const grants = { folders, clock, tmpBytes: limits.memoryBytes };
    const files = new FileSystem(grants, image?.files ?? INITIAL_FILES);

    worker.resident = undefined;
    const plan = { message, layers, timeoutMs: request.timeoutMs, policy: this.#policy, files, ctx };
    const outcome = await runCall(worker, plan);
    const fileState = files.finish();
    if (outcome.saved) {
      const { layer, whole } = outcome.saved;
      this.image = {
        bases: partsOf(base).map(({ hash }) => hash),
        layers: whole || !image ? [layer] : [...image.layers, layer],
        files: fileState,
        startedAtMs,
      };
      worker.resident = new WeakRef(this.image);
    }
    return outcome;
  }

  /** The `Request` of `_sandbox/calls.py`. */
  #requestForPython({ code, input }: CodeRequest): string {
    const { env, clock, functions, limits } = this.#policy;
    const setup = this.image
      ? undefined
      : {
          env,
          clock,
          functions: Object.fromEntries(functions.map(({ name, description }) => [name, description])),
          maxArgumentBytes: MAX_ARGUMENT_BYTES,
        };
    return JSON.stringify({ code, input, outputBytes: limits.outputBytes, last: this.#mode === "one-shot", setup });
  }

  #report({ ending, detail, captured, output }: CallOutcome, request: CodeRequest, durationMs: number): PythonResult {
    const status = ending === "success" || ending === "timeout" ? ending : "failed";
    let result: PythonResult = { ...bareResult(status), ...captured, output, durationMs };
    const stopped = (what: string): PythonResult => withNotice(result, `${what} ${AFTERMATH[this.#mode]}`);
    if (ending === "timeout") result = stopped(`The code timed out after ${describeDuration(request.timeoutMs)}.`);
    if (ending === "crash") result = stopped(`The interpreter crashed: ${detail}.`);
    if (ending === "memory") {
      result = stopped(`The code exceeded the memory limit of ${describeSize(this.#policy.limits.memoryBytes)}.`);
    }
    if (this.loss) result = withNotice(result, LOSS_NOTICES[this.loss]);
    this.loss = undefined;
    return result;
  }
}

/** A call that is cancelled stops waiting. The base is still built, for the next. */
async function unlessAborted(base: Promise<WorkerBase>, signal: AbortSignal): Promise<WorkerBase> {
  await settledOrAborted(Promise.allSettled([base]), signal);
  signal.throwIfAborted();
  return base;
}

function settledOrAborted(earlier: Promise<unknown>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const proceed = (): void => {
      signal.removeEventListener("abort", proceed);
      resolve();
    };
    signal.addEventListener("abort", proceed);
    if (signal.aborted) proceed();
    else void earlier.then(proceed);
  });
}

import type { CheckedGrants } from "../../checked-grants.js";
import type { EngineHost, EngineOutcome, EngineRequest, UnusableImage } from "../../engine.js";
import { FileSystem, INITIAL_FILES } from "../../files/file-system.js";
import { guestRequest } from "../../python/guest-request.js";
import { libraryFolder, partsOf, type WorkerBase } from "./base-parts.js";
import { runOnWorker } from "./call.js";
import { type HeapImage, heapImage } from "./heap-image.js";
import { siteFolder } from "./packages/layout.js";
import { sharedPool } from "./pool/pool.js";
import type { WorkerProcess } from "./pool/worker-process.js";
import type { CallMessage } from "./protocol.js";

/** A large change is saved as many layers of about this size, so that neither process ever holds all of it at once. */
const LAYER_BYTES = 2 ** 20;

interface Job {
  readonly request: EngineRequest;
  readonly image: HeapImage | undefined;
  readonly host: EngineHost;
  readonly grants: CheckedGrants;
  readonly base: WorkerBase;
}

/** Runs a request on a worker of the pool, when its user's turn comes. */
export async function runRequest(job: Job): Promise<EngineOutcome<HeapImage> | UnusableImage> {
  const need = { memoryBytes: job.grants.limits.memoryBytes, base: job.base, image: job.image };
  const worker = await sharedPool.acquire(need, job.host.user, job.host.signal);
  const outcome = await runJob(worker, job).finally(() => sharedPool.release(worker));
  // Stopping a call costs its worker, and the next call should not pay for that.
  if ("ending" in outcome && (outcome.ending === "timeout" || outcome.ending === "deadline")) sharedPool.warm(need);
  return outcome;
}

async function runJob(worker: WorkerProcess, job: Job): Promise<EngineOutcome<HeapImage> | UnusableImage> {
  const { request, image, host, base } = job;
  const { clock, limits } = job.grants;
  const nowMs = performance.timeOrigin + performance.now();
  const startedAtMs = image?.startedAtMs ?? nowMs;
  const isResident = image !== undefined && worker.resident?.deref() === image;
  const layers = isResident ? [] : (image?.layers ?? []);
  const loading = image && { layerSizes: layers.map(({ size }) => size), expectedBytes: image.memoryBytes };
  const message: CallMessage = {
    request: guestRequest(request, job.grants, image === undefined),
    start: isResident ? "resident" : (loading ?? "base"),
    save: request.keepsState,
    layerBytes: LAYER_BYTES,
    clock,
    // Another replica's clock may be ahead of this one.
    monotonicMs: Math.max(nowMs - startedAtMs, 0),
    memoryBytes: limits.memoryBytes,
    outputBytes: limits.outputBytes,
  };
  const site = base.packages ? [siteFolder(base.packages.folder)] : [];
  const folders = new Map([libraryFolder(base), ...host.folders, ...site]);
  const files = new FileSystem({ folders, clock, tmpBytes: limits.memoryBytes }, image?.files ?? INITIAL_FILES);

  worker.resident = undefined;
  const time = { timeoutMs: request.timeoutMs, deadlineMs: limits.deadlineMs };
  const { ending, saved, ...report } = await runOnWorker(worker, { message, layers, time, files, host });
  const fileState = files.finish();
  if (ending === "unloadable") return { loss: "damaged" };
  const next =
    saved &&
    heapImage({
      dependencies: partsOf(base).map(({ hash }) => hash),
      layers: saved.whole || !image ? saved.layers : [...image.layers, ...saved.layers],
      files: fileState,
      startedAtMs,
      memoryBytes: saved.memoryBytes,
    });
  worker.resident = next && new WeakRef(next);
  const durationMs = Math.round(performance.timeOrigin + performance.now() - nowMs);
  return { ...report, ending, durationMs, image: next };
}

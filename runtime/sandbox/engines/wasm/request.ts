import type { EngineHost, EngineOutcome, EngineRequest, UnusableImage } from "../../engine.js";
import { FileSystem, INITIAL_FILES } from "../../files/file-system.js";
import type { CheckedGrants } from "../../grants/checked-grants.js";
import type { PagedBytes } from "../../memory/paged-bytes.js";
import { guestRequest } from "../guest-request.js";
import { partsOf, type WorkerBase } from "./base-parts.js";
import { runOnWorker } from "./call.js";
import type { OwnFolders } from "./flavour.js";
import { type HeapImage, heapImage } from "./heap-image.js";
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
  readonly ownFolders: OwnFolders;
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
  const earlier = image?.pause;
  const nowMs = performance.timeOrigin + performance.now();
  const startedAtMs = earlier ? nowMs - earlier.monotonicMs : (image?.startedAtMs ?? nowMs);
  const isResident = image !== undefined && worker.resident?.deref() === image;
  // Another replica's clock may be ahead of this one.
  const message = messageFor(job, isResident, Math.max(nowMs - startedAtMs, 0));
  const journal = earlier?.journal ?? [];
  const layers = isResident ? [] : [...journal, ...(image?.layers ?? [])];
  const folders = new Map([...job.ownFolders, ...host.folders]);
  const files = new FileSystem({ folders, clock, tmpBytes: limits.memoryBytes }, image?.files ?? INITIAL_FILES);

  if (!files.reattach(earlier !== undefined)) {
    files.finish();
    return { loss: "files" };
  }

  worker.resident = undefined;
  const time = { timeoutMs: request.timeoutMs, deadlineMs: limits.deadlineMs };
  const plan = { message, layers, time, spent: earlier, files, host };
  const { ending, saved, paused, ...report } = await runOnWorker(worker, plan);
  if (paused) await files.detach();
  else if (saved) await files.keepOpen();
  const kept = {
    files: files.finish(),
    startedAtMs,
    layers: image?.layers ?? [],
    memoryBytes: image?.memoryBytes ?? 0,
  };
  if (ending === "unloadable") return { loss: earlier ? "diverged" : "damaged" };
  const tookMs = performance.timeOrigin + performance.now() - nowMs;
  const hasRecovered = ending === "success" && kept.files.locks?.every(({ stamp }) => stamp);
  const notice = files.lostLock && !hasRecovered ? lostLockNotice(files.lostLock) : undefined;
  const outcome = { ...report, ending, notice, durationMs: Math.round(tookMs + (earlier?.wholeMs ?? 0)) };
  if (!saved && !paused) return { ...outcome, image: undefined };
  const next = heapImage({
    ...kept,
    dependencies: partsOf(base).map(({ hash }) => hash),
    ...(saved && {
      layers: [...kept.layers.slice(0, saved.keptLayers), ...saved.layers],
      memoryBytes: saved.memoryBytes,
    }),
    pause: paused && {
      ...paused.spent,
      journal: [...journal, paused.journalPart],
      monotonicMs: message.monotonicMs + tookMs,
    },
  });
  if (saved) worker.resident = new WeakRef(next);
  return { ...outcome, image: next };
}

function lostLockNotice(path: string): string {
  const why = "that file has been used or changed meanwhile, or a call was rolled back";
  const advice = "Close the files of its folder, and open them again. For SQLite, `del` each cursor and then close.";
  return `The lock on ${JSON.stringify(path)} has been lost: ${why}. ${advice}`;
}

function messageFor({ request, image, grants }: Job, isResident: boolean, monotonicMs: number): CallMessage {
  const sizesOf = (pieces: readonly PagedBytes[] = []): number[] => pieces.map(({ size }) => size);
  const loading = image?.layers.length && { layerSizes: sizesOf(image.layers), expectedBytes: image.memoryBytes };
  return {
    request: guestRequest(request, grants, image === undefined),
    start: isResident ? "resident" : loading || "base",
    save: request.keepsState,
    layerBytes: LAYER_BYTES,
    clock: grants.clock,
    monotonicMs,
    memoryBytes: grants.limits.memoryBytes,
    outputBytes: grants.limits.outputBytes,
    journal: request.mayPause || image?.pause ? sizesOf(image?.pause?.journal) : undefined,
  };
}

import { messageOf } from "../../../core/error.js";
import type { EngineOutcome, Output } from "../../engine.js";
import type { DiskQuota } from "../../files/disk-quota.js";
import type { UntrustedFrame } from "../frame-reader.js";
import { capturedFrom, outputFrom } from "../reported.js";
import { type Supervision, Supervisor } from "../supervisor.js";
import type { Cell, CellListener } from "./cell.js";
import { hiddenEntries } from "./hidden-entries.js";
import { confinementRefusal } from "./installation.js";

/** How long a warden gets to stop its call and report. */
const STOP_GRACE_MS = 10_000;
const ENDINGS = ["success", "exception", "memory", "disk"] as const;

/** One piece of work for a cell's worker. */
export interface Task extends Supervision {
  readonly kind: "run" | "save" | "load";
  readonly request: string;
  readonly memoryBytes: number;
  readonly outputBytes: number;
  /** Sent after the request, no faster than the cell reads them. */
  readonly pieces?: Iterable<Uint8Array>;
  readonly onPiece?: (piece: Uint8Array) => void;
}

export type TaskReport = Omit<EngineOutcome, "image">;

/** What each session has added to shared folders, and whether it is past its limit. A quota stands for its session. */
const diskAccounts = new WeakMap<DiskQuota, object>();

/** Rejects only when the cell could not be set up, and so ran nothing. */
export async function perform(cell: Cell, task: Task): Promise<TaskReport> {
  const hidden = cell.stillToHide(await hiddenEntries(cell.folders));
  const quota = [...cell.folders.values()].find((folder) => folder.quota && !folder.holdsCopies)?.quota;
  const account = quota && diskAccounts.get(quota);
  const disk = { sharedBytes: 0, isFull: false, ...account, limit: Math.min(cell.grants.limits.diskBytes, 2 ** 52) };
  const { kind, memoryBytes, request } = task;
  cell.send({ kind: "begin", task: kind, memoryBytes, disk, ...hidden }, Buffer.from(request));
  const running = new RunningTask(cell, task);
  const report = await running.report;
  if (quota && running.disk) diskAccounts.set(quota, running.disk);
  return report;
}

class RunningTask implements CellListener {
  readonly report: Promise<TaskReport>;
  disk: object | undefined;
  readonly #cell: Cell;
  readonly #task: Task;
  readonly #supervisor: Supervisor;
  readonly #startMs = performance.now();
  #settle: (report: TaskReport | Promise<never>) => void = () => {};
  #graceTimer: NodeJS.Timeout | undefined;
  #hasBegun = false;
  #isOver = false;

  constructor(cell: Cell, task: Task) {
    this.#cell = cell;
    this.#task = task;
    this.report = new Promise((resolve) => (this.#settle = resolve));
    this.#supervisor = new Supervisor(task, () => this.#stop());
    this.#supervisor.begin();
    cell.listen(this);
    if (task.pieces) void this.#sendPieces(task.pieces);
  }

  onFrame({ message, bytes }: UntrustedFrame): void {
    const detail = String(message.detail).slice(0, 200);
    const { stoppedAs, clock } = this.#supervisor;
    if (message.kind === "begun") {
      this.#hasBegun = true;
      if (!stoppedAs) clock.run();
    } else if (message.kind === "end") {
      if (message.lives !== true) this.#cell.end();
      this.disk = message.disk as object;
      this.#cell.heldBytes = Number(message.heldBytes);
      this.#cell.hadThreads = message.hadThreads === true;
      const ending = ENDINGS.find((known) => known === message.ending) ?? stoppedAs ?? "crash";
      this.#finish(ending, detail, message.captured, outputFrom(bytes, this.#task.outputBytes));
    } else if (message.kind === "failed") {
      this.#cell.end(detail);
    } else if (!stoppedAs) {
      if (message.kind === "function") void this.#exchange(bytes);
      else if (this.#task.onPiece) this.#task.onPiece(bytes);
      else this.#cell.end("it spoke out of turn");
    }
  }

  onEnd(reason: string): void {
    if (!this.#hasBegun) this.#settle(Promise.reject(confinementRefusal(reason)));
    this.#finish(this.#supervisor.stoppedAs ?? "crash", reason, null, { output: null });
  }

  async #sendPieces(pieces: Iterable<Uint8Array>): Promise<void> {
    try {
      for (const piece of pieces) {
        if (this.#isOver) return;
        await new Promise<void>((sent) => this.#cell.send({ kind: "piece" }, piece, sent));
      }
    } catch {
      this.#cell.end("its saved variables could not be read");
    }
  }

  async #exchange(bytes: Uint8Array): Promise<void> {
    try {
      const answer = await this.#supervisor.exchange(bytes, "the native engine cannot pause");
      if (!(answer instanceof Uint8Array)) return;
      this.#cell.send({ kind: "reply" }, answer);
      this.#supervisor.clock.run();
    } catch (error) {
      this.#cell.end(messageOf(error));
    }
  }

  #stop(): void {
    this.#cell.send({ kind: "stop" });
    this.#graceTimer = setTimeout(() => this.#cell.end(), STOP_GRACE_MS);
  }

  #finish(ending: TaskReport["ending"], detail: string, captured: unknown, output: Output): void {
    this.#isOver = true;
    this.#supervisor.end();
    clearTimeout(this.#graceTimer);
    this.#cell.listen(undefined);
    const durationMs = Math.round(performance.now() - this.#startMs);
    this.#settle({ ending, detail, captured: capturedFrom(captured, this.#task.outputBytes), ...output, durationMs });
  }
}

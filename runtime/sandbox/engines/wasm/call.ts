import { messageOf } from "../../../core/error.js";
import { parseJson } from "../../../values/json.js";
import { describeSize } from "../../../values/units.js";
import type { CapturedOutput, EngineOutcome } from "../../engine.js";
import { FileService } from "../../files/file-service.js";
import type { FileSystem } from "../../files/file-system.js";
import { MAX_ARGUMENT_BYTES } from "../../grants/limits.js";
import { PagedBytes } from "../../memory/paged-bytes.js";
import { sharedPager } from "../../memory/pager.js";
import type { SpentTime } from "../call-clock.js";
import { NO_BYTES } from "../frame.js";
import type { FrameLimits, UntrustedFrame } from "../frame-reader.js";
import { capturedFrom, maxReportBytes, outputFrom } from "../reported.js";
import { type Supervision, Supervisor } from "../supervisor.js";
import type { WorkerListener, WorkerProcess } from "./pool/worker-process.js";
import { type CallMessage, type Ending, MAX_JOURNAL_BYTES } from "./protocol.js";

/** The time allowed for loading or saving an image, which is not the code's own. */
const IMAGE_TIMEOUT_MS = 60_000;
/** A replay gets this many times as long as the code first took, since its machine may be slower. */
const REPLAY_FACTOR = 5;
/** A layer or a journal may be a little larger than what it holds. */
const ENCODING_FACTOR = 1.1;
/** An image also holds its changes to the base, which the memory limit does not count. */
const CHANGED_BASE_BYTES = 2 ** 25;
const FULL_JOURNAL = `the code has read more than ${describeSize(MAX_JOURNAL_BYTES)} from files and functions, which is the most that can be kept while it waits`;
const ENDINGS: readonly Ending[] = ["success", "exception", "memory", "crash"];

export interface WorkerCallPlan extends Supervision {
  readonly message: CallMessage;
  /** The message's bytes. */
  readonly layers: readonly PagedBytes[];
  readonly files: FileSystem;
}

export interface CallReport extends Pick<EngineOutcome, "detail" | "captured" | "output" | "outputText"> {
  /** `unloadable` means that the worker refused the image or the journal, and no code ran. */
  readonly ending: EngineOutcome["ending"] | "unloadable";
  /** Present when the session's memory was saved. */
  readonly saved?: {
    readonly layers: readonly PagedBytes[];
    readonly keptLayers: number;
    readonly memoryBytes: number;
  };
  /** Present after a pause. */
  readonly paused?: { readonly journalPart: PagedBytes; readonly spent: SpentTime };
}

/** Runs one call on a worker: serves what it asks for, and keeps its time. It never rejects. */
export function runOnWorker(worker: WorkerProcess, plan: WorkerCallPlan): Promise<CallReport> {
  return new Promise((resolve) => new RunningCall(worker, plan, resolve).start());
}

class RunningCall implements WorkerListener {
  readonly limits: FrameLimits;
  readonly #worker: WorkerProcess;
  readonly #plan: WorkerCallPlan;
  readonly #resolve: (report: CallReport) => void;
  readonly #supervisor: Supervisor;
  readonly #files: FileService;
  readonly #savedLayers: PagedBytes[] = [];
  #savedBytes = 0;
  #phase: "loading" | "running" | "waiting" | "pausing" | "saving" | "over" = "loading";
  #imageTimer: NodeJS.Timeout | undefined;
  #answer: CallReport | undefined;

  constructor(worker: WorkerProcess, plan: WorkerCallPlan, resolve: (report: CallReport) => void) {
    this.#worker = worker;
    this.#plan = plan;
    this.#resolve = resolve;
    this.#supervisor = new Supervisor(plan, () => worker.stop());
    this.#files = new FileService(plan.files);
    const { outputBytes, memoryBytes, save, journal } = plan.message;
    const journalBytes = journal ? ENCODING_FACTOR * MAX_JOURNAL_BYTES : 0;
    const imageBytes = ENCODING_FACTOR * memoryBytes + CHANGED_BASE_BYTES;
    this.limits = {
      messageBytes: maxReportBytes(outputBytes),
      rawBytes: Math.max(outputBytes, MAX_ARGUMENT_BYTES, journalBytes) + (save ? imageBytes : 0),
    };
  }

  start(): void {
    const { message, layers, spent } = this.#plan;
    this.#worker.listener = this;
    void this.#worker.sendCall(message, layers);
    if (layers.length > 0) this.#awaitImage("loading", REPLAY_FACTOR * (spent?.ownMs ?? 0));
    else this.#resume();
    this.#supervisor.begin();
  }

  onFrame({ message, bytes }: UntrustedFrame): void {
    // The code was told that such a write has succeeded, so it is made even if the worker has been stopped since.
    if (!this.#worker.alive && message.kind !== "wrote") return;
    if (typeof message.heldBytes === "number")
      this.#worker.heldBytes = Math.max(this.#worker.heldBytes, message.heldBytes);
    switch (`${message.kind} while ${this.#phase}`) {
      case "loaded while loading":
        this.#resume();
        break;
      case "grew while loading":
      case "grew while running":
        break;
      case "file while running": {
        const reply = this.#files.answer(message.operation, message.args, bytes);
        this.#worker.reply(reply.message, reply.bytes);
        this.#waitForRoom();
        break;
      }
      case "kept while running":
        this.#files.keep(message.args);
        break;
      case "wrote while running":
        this.#files.writeInRoom(bytes);
        break;
      case "function while running":
        this.#files.settle();
        void this.#supervisor.exchange(bytes, message.journalIsFull === true ? FULL_JOURNAL : undefined).then(
          (answer) => this.#answerExchange(answer),
          (error: unknown) => this.#worker.kill(messageOf(error)),
        );
        this.#phase = "waiting";
        break;
      case "result while loading":
        this.#finish({ ending: "unloadable", detail: "", captured: this.#capturedFrom(null), output: null });
        break;
      case "result while running":
        this.#files.settle();
        this.#takeResult(message, bytes);
        break;
      case "result while pausing":
        this.#takePause(message, bytes);
        break;
      case "layer while saving":
        this.#takeLayer(message, bytes);
        break;
      default:
        throw new Error("it spoke out of turn");
    }
  }

  onExit(reason: string, lastWords: string): void {
    const captured = this.#answer?.captured ?? this.#capturedFrom(parseJson(lastWords) ?? null);
    this.#finish({ ending: this.#supervisor.stoppedAs ?? "crash", detail: reason, captured, output: null });
  }

  #answerExchange(answer: Uint8Array | "pause" | undefined): void {
    if (!answer || !this.#worker.alive) return;
    if (answer === "pause") {
      this.#worker.reply(answer, NO_BYTES);
      this.#awaitImage("pausing");
    } else {
      this.#worker.reply(null, answer);
      this.#resume();
    }
  }

  #takePause({ ending, captured }: Record<string, unknown>, journalPart: Uint8Array): void {
    if (ending !== "paused") throw new Error("it did not pause");
    const paused = { journalPart: PagedBytes.of(journalPart), spent: this.#supervisor.clock.spent };
    this.#finish({ ending, detail: "", captured: this.#capturedFrom(captured), output: null, paused });
  }

  #takeLayer({ keptLayers, more, memoryBytes }: Record<string, unknown>, layer: Uint8Array): void {
    // Each layer counts for some more than its bytes, so that their number is bounded too.
    this.#savedBytes += layer.length + 1024;
    if (this.#savedBytes > this.limits.rawBytes) throw new Error("its image is too large");
    if (more === true && sharedPager.isFull) throw new Error("the host has no room for its variables");
    const layers = this.#savedLayers;
    layers.push(PagedBytes.of(layer));
    this.#waitForRoom();
    if (more === true) return;
    const saved = { layers, keptLayers: numberFrom(keptLayers), memoryBytes: numberFrom(memoryBytes) };
    this.#finish({ ...(this.#answer as CallReport), saved });
  }

  /** A call that fills the host's memory goes no faster than the disk relieves it. */
  #waitForRoom(): void {
    const room = sharedPager.makeRoom();
    if (room) this.#worker.pauseUntil(room);
  }

  #takeResult(message: Record<string, unknown>, value: Uint8Array): void {
    const ending = ENDINGS.find((known) => known === message.ending) ?? "crash";
    this.#answer = {
      ending,
      detail: String(message.detail).slice(0, 200),
      captured: this.#capturedFrom(message.captured),
      ...outputFrom(value, this.#plan.message.outputBytes),
    };
    if (this.#plan.message.save && (ending === "success" || ending === "exception")) this.#awaitImage("saving");
    else this.#finish(this.#answer);
  }

  #capturedFrom(reported: unknown): CapturedOutput {
    return capturedFrom(reported, this.#plan.message.outputBytes);
  }

  #resume(): void {
    this.#phase = "running";
    clearTimeout(this.#imageTimer);
    this.#supervisor.clock.run();
  }

  #awaitImage(phase: "loading" | "pausing" | "saving", moreMs = 0): void {
    this.#phase = phase;
    this.#supervisor.clock.stop();
    const giveUp = (): void => this.#worker.kill(`${phase} the session took too long`);
    this.#imageTimer = setTimeout(giveUp, IMAGE_TIMEOUT_MS + moreMs);
  }

  #finish(report: CallReport): void {
    this.#phase = "over";
    this.#files.close();
    this.#supervisor.end();
    clearTimeout(this.#imageTimer);
    this.#worker.listener = undefined;
    this.#resolve(report);
  }
}

function numberFrom(reported: unknown): number {
  return typeof reported === "number" ? reported : 0;
}

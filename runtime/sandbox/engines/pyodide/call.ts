import { AdkError } from "../../../core/error.js";
import { parseJson } from "../../../values/json.js";
import { CallClock, type TimeLimits } from "../../call-clock.js";
import type { CapturedOutput, EngineHost, EngineOutcome } from "../../engine.js";
import type { FileOperations } from "../../files/requests.js";
import { serveFile } from "../../files/serve.js";
import { MAX_ARGUMENT_BYTES } from "../../limits.js";
import { PagedBytes } from "../../memory/paged-bytes.js";
import { sharedPager } from "../../memory/pager.js";
import type { FrameLimits, UntrustedFrame } from "../frame-reader.js";
import { capturedFrom, outputFrom, textOf } from "../reported.js";
import type { WorkerListener, WorkerProcess } from "./pool/worker-process.js";
import type { CallMessage, Ending } from "./protocol.js";

/** The time allowed for loading or saving an image, which is not the code's own. */
const IMAGE_TIMEOUT_MS = 60_000;
const ENDINGS: readonly Ending[] = ["success", "exception", "memory", "crash"];

export interface WorkerCallPlan {
  readonly message: CallMessage;
  readonly layers: readonly PagedBytes[];
  readonly time: TimeLimits;
  readonly files: FileOperations;
  readonly host: Pick<EngineHost, "signal" | "callFunction">;
}

export interface CallReport extends Pick<EngineOutcome, "detail" | "captured" | "output"> {
  /** `unloadable` means that the worker refused the image, and no code ran. */
  readonly ending: EngineOutcome["ending"] | "unloadable";
  /** Present when the session's memory was saved. */
  readonly saved?: { readonly layers: readonly PagedBytes[]; readonly whole: boolean; readonly memoryBytes: number };
}

type StopReason = "timeout" | "deadline" | "cancelled";

/** Runs one call on a worker: serves what it asks for, and keeps its time. It never rejects. */
export function runOnWorker(worker: WorkerProcess, plan: WorkerCallPlan): Promise<CallReport> {
  return new Promise((resolve) => new RunningCall(worker, plan, resolve).start());
}

class RunningCall implements WorkerListener {
  readonly limits: FrameLimits;
  readonly #worker: WorkerProcess;
  readonly #plan: WorkerCallPlan;
  readonly #resolve: (report: CallReport) => void;
  readonly #cancel = (): void => this.#stop("cancelled");
  readonly #clock: CallClock;
  readonly #savedLayers: PagedBytes[] = [];
  #savedBytes = 0;
  #phase: "loading" | "running" | "waiting" | "saving" | "over" = "loading";
  #imageTimer: NodeJS.Timeout | undefined;
  /** Stops the host function that is under way. It is made with the first one. */
  #functions: AbortController | undefined;
  #stoppedAs: StopReason | undefined;
  #answer: CallReport | undefined;

  constructor(worker: WorkerProcess, plan: WorkerCallPlan, resolve: (report: CallReport) => void) {
    this.#worker = worker;
    this.#plan = plan;
    this.#resolve = resolve;
    this.#clock = new CallClock(plan.time, (limit) => this.#stop(limit));
    const { outputBytes, memoryBytes, save } = plan.message;
    this.limits = {
      // In JSON a byte of output may take six, and there are two streams.
      messageBytes: 12 * outputBytes + 2 ** 16,
      rawBytes: Math.max(outputBytes, MAX_ARGUMENT_BYTES) + (save ? 1.1 * memoryBytes + 2 ** 25 : 0),
    };
  }

  start(): void {
    const { message, layers, host } = this.#plan;
    this.#worker.listener = this;
    void this.#worker.sendCall(message, layers);
    if (layers.length > 0) this.#awaitImage("loading");
    else this.#resume();
    if (host.signal.aborted) this.#cancel();
    else host.signal.addEventListener("abort", this.#cancel);
  }

  onFrame({ message, bytes }: UntrustedFrame): void {
    if (typeof message.heldBytes === "number")
      this.#worker.heldBytes = Math.max(this.#worker.heldBytes, message.heldBytes);
    switch (`${message.kind} while ${this.#phase}`) {
      case "loaded while loading":
        this.#resume();
        break;
      case "grew while running":
        break;
      case "file while running": {
        const reply = serveFile(this.#plan.files, message.operation, message.args, bytes);
        this.#worker.reply(reply.message, reply.bytes);
        this.#waitForRoom();
        break;
      }
      case "function while running":
        void this.#callFunction(bytes);
        break;
      case "result while loading":
        this.#finish({ ending: "unloadable", detail: "", captured: this.#capturedFrom(null), output: null });
        break;
      case "result while running":
        this.#takeResult(message, bytes);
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
    this.#finish({ ending: this.#stoppedAs ?? "crash", detail: reason, captured, output: null });
  }

  async #callFunction(call: Uint8Array): Promise<void> {
    if (call.length > MAX_ARGUMENT_BYTES) return this.#worker.kill("it sent arguments that are too large");
    const { callFunction } = this.#plan.host;
    if (!callFunction) return this.#worker.kill("it called a host function, and has none");
    this.#clock.wait();
    if (this.#stoppedAs) return;
    this.#phase = "waiting";
    this.#functions ??= new AbortController();
    const reply = await callFunction(textOf(call), this.#functions.signal);
    if (this.#phase !== "waiting" || !this.#worker.alive) return;
    this.#worker.reply(null, Buffer.from(JSON.stringify(reply)));
    this.#resume();
  }

  #takeLayer({ whole, more, memoryBytes }: Record<string, unknown>, layer: Uint8Array): void {
    // Each layer counts for some more than its bytes, so that their number is bounded too.
    this.#savedBytes += layer.length + 1024;
    if (this.#savedBytes > this.limits.rawBytes) throw new Error("its image is too large");
    if (more === true && sharedPager.isFull) throw new Error("the host has no room for its variables");
    const layers = this.#savedLayers;
    layers.push(PagedBytes.of(layer));
    this.#waitForRoom();
    if (more === true) return;
    const saved = { layers, whole: whole === true, memoryBytes: typeof memoryBytes === "number" ? memoryBytes : 0 };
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
      output: outputFrom(value, this.#plan.message.outputBytes),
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
    this.#clock.run();
  }

  #awaitImage(phase: "loading" | "saving"): void {
    this.#phase = phase;
    this.#clock.stop();
    this.#imageTimer = setTimeout(() => this.#worker.kill(`${phase} the session took too long`), IMAGE_TIMEOUT_MS);
  }

  /** Nothing that the worker asks for is served from here on, so a stopped call has no late effects. */
  #stop(reason: StopReason): void {
    if (this.#stoppedAs) return;
    this.#stoppedAs = reason;
    this.#worker.stop();
    this.#stopFunction();
  }

  #stopFunction(): void {
    if (this.#phase !== "waiting") return;
    const { signal } = this.#plan.host;
    this.#functions?.abort(
      signal.aborted ? signal.reason : new AdkError("tool", "the code that called it was stopped"),
    );
  }

  #finish(report: CallReport): void {
    this.#stopFunction();
    this.#phase = "over";
    this.#clock.stop();
    clearTimeout(this.#imageTimer);
    this.#plan.host.signal.removeEventListener("abort", this.#cancel);
    this.#worker.listener = undefined;
    this.#resolve(report);
  }
}

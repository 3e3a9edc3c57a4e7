import type { ToolContext } from "../../../core/context.js";
import type { Json } from "../../../core/json.js";
import { isRecord, parseJson } from "../../../values/json.js";
import { validate } from "../../../values/validate.js";
import type { CheckedGrants } from "../../checked-grants.js";
import type { FileOperations } from "../../files/requests.js";
import { serveFile } from "../../files/serve.js";
import { callHostFunction, MAX_ARGUMENT_BYTES } from "../../host-functions.js";
import type { FrameLimits, UntrustedFrame } from "./pool/frame-reader.js";
import type { WorkerListener, WorkerProcess } from "./pool/worker-process.js";
import type { CallMessage, CapturedOutput, Ending } from "./protocol.js";

/** The time allowed for loading or saving an image, which is not the code's own. */
const IMAGE_TIMEOUT_MS = 60_000;
const ENDINGS: readonly Ending[] = ["success", "exception", "memory", "crash"];

export interface CallPlan {
  readonly message: CallMessage;
  readonly layers: readonly Uint8Array[];
  readonly timeoutMs: number;
  readonly policy: CheckedGrants;
  readonly files: FileOperations;
  readonly ctx: ToolContext;
}

export interface CallOutcome {
  /** `unloadable` means that the worker refused the image, and no code ran. */
  readonly ending: Ending | "timeout" | "cancelled" | "unloadable";
  /** Why it crashed. */
  readonly detail: string;
  readonly captured: CapturedOutput;
  readonly output: Json;
  /** Present when the session's memory was saved. */
  readonly saved?: { readonly layer: Uint8Array; readonly whole: boolean };
}

/** Runs one call on a worker: serves what it asks for, and keeps its time. It never rejects. */
export function runCall(worker: WorkerProcess, plan: CallPlan): Promise<CallOutcome> {
  return new Promise((resolve) => new RunningCall(worker, plan, resolve).start());
}

class RunningCall implements WorkerListener {
  readonly limits: FrameLimits;
  readonly #worker: WorkerProcess;
  readonly #plan: CallPlan;
  readonly #resolve: (outcome: CallOutcome) => void;
  readonly #cancel = (): void => this.#stop("cancelled");
  #phase: "loading" | "running" | "waiting" | "saving" | "over" = "loading";
  #timer: NodeJS.Timeout | undefined;
  #remainingMs: number;
  #resumedAt = 0;
  #stoppedAs: "timeout" | "cancelled" | undefined;
  #answer: CallOutcome | undefined;

  constructor(worker: WorkerProcess, plan: CallPlan, resolve: (outcome: CallOutcome) => void) {
    this.#worker = worker;
    this.#plan = plan;
    this.#resolve = resolve;
    this.#remainingMs = plan.timeoutMs;
    const { outputBytes, memoryBytes, save } = plan.message;
    this.limits = {
      // In JSON a byte of output may take six, and there are two streams.
      messageBytes: 12 * outputBytes + 2 ** 16,
      rawBytes: Math.max(outputBytes, MAX_ARGUMENT_BYTES) + (save ? 1.1 * memoryBytes + 2 ** 25 : 0),
    };
  }

  start(): void {
    const { message, layers, ctx } = this.#plan;
    this.#worker.listener = this;
    this.#worker.send(message, ...layers);
    if (layers.length > 0) this.#awaitImage("loading");
    else this.#resume();
    if (ctx.signal.aborted) this.#cancel();
    else ctx.signal.addEventListener("abort", this.#cancel);
  }

  onFrame({ message, bytes }: UntrustedFrame): void {
    switch (`${message.kind} while ${this.#phase}`) {
      case "loaded while loading":
        this.#resume();
        break;
      case "file while running": {
        const reply = serveFile(this.#plan.files, message.operation, message.args, bytes);
        this.#worker.send(reply.message, reply.bytes);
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
        // A copy, because a small frame is a slice of a pool that the image would keep alive.
        this.#finish({
          ...(this.#answer as CallOutcome),
          saved: { layer: new Uint8Array(bytes), whole: message.whole === true },
        });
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
    clearTimeout(this.#timer);
    this.#remainingMs -= performance.now() - this.#resumedAt;
    if (this.#remainingMs <= 0) return this.#stop("timeout");
    this.#phase = "waiting";
    const reply = await callHostFunction(this.#plan.policy, textOf(call), this.#plan.ctx);
    if (this.#phase !== "waiting" || !this.#worker.alive) return;
    this.#worker.send(null, Buffer.from(JSON.stringify(reply)));
    this.#resume();
  }

  #takeResult(message: Record<string, unknown>, value: Uint8Array): void {
    const ending = ENDINGS.find((known) => known === message.ending) ?? "crash";
    const fits = value.length > 0 && value.length <= this.#plan.message.outputBytes;
    const checked = validate({}, fits ? (parseJson(textOf(value)) ?? null) : null);
    this.#answer = {
      ending,
      detail: String(message.detail).slice(0, 200),
      captured: this.#capturedFrom(message.captured),
      output: checked.ok ? checked.value : null,
    };
    if (this.#plan.message.save && (ending === "success" || ending === "exception")) this.#awaitImage("saving");
    else this.#finish(this.#answer);
  }

  #capturedFrom(reported: unknown): CapturedOutput {
    const fields = isRecord(reported) ? reported : {};
    const text = (value: unknown): string =>
      typeof value === "string" ? value.slice(0, this.#plan.message.outputBytes) : "";
    return {
      stdout: text(fields.stdout),
      stderr: text(fields.stderr),
      stdoutTruncated: fields.stdoutTruncated === true,
      stderrTruncated: fields.stderrTruncated === true,
    };
  }

  #resume(): void {
    this.#phase = "running";
    this.#resumedAt = performance.now();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#stop("timeout"), Math.ceil(this.#remainingMs));
  }

  #awaitImage(phase: "loading" | "saving"): void {
    this.#phase = phase;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#worker.kill(`${phase} the session took too long`), IMAGE_TIMEOUT_MS);
  }

  /** Nothing that the worker asks for is served from here on, so a stopped call has no late effects. */
  #stop(reason: "timeout" | "cancelled"): void {
    if (this.#stoppedAs) return;
    this.#stoppedAs = reason;
    this.#worker.stop();
  }

  #finish(outcome: CallOutcome): void {
    this.#phase = "over";
    clearTimeout(this.#timer);
    this.#plan.ctx.signal.removeEventListener("abort", this.#cancel);
    this.#worker.listener = undefined;
    this.#resolve(outcome);
  }
}

function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

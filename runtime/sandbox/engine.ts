// The seam between what a sandbox is and how its code is run.

import type { Json } from "../core/json.js";
import type { BaseStore } from "../core/store.js";
import type { HostFolder } from "./files/host-volume.js";
import type { ExchangeAnswer } from "./functions/exchange.js";
import type { HostDeclaration } from "./functions/host-declaration.js";
import type { Image, ImageCodec, Loss } from "./images/image.js";
import type { SandboxResult } from "./results/result.js";

/** Runs the code of one sandbox, under the grants that it was opened with. It keeps nothing of any session. */
export interface Engine<Own extends Image = Image> {
  readonly codec: ImageCodec<Own>;
  /** Prepares for the first call, in the background. A failure here is left for that call to report. */
  warm(): void;
  /**
   * Runs one request from an image, or else in a clean interpreter. Whatever the code does, the answer is an outcome.
   * Once it has settled, nothing that the code began runs until the next call, so the host can read what it wrote.
   * From the image of a paused call, that call goes on, and its first exchange is the one in which it paused.
   * It rejects only when no code ran, because the engine cannot start or the host's signal has aborted.
   */
  run(request: EngineRequest, image: Own | undefined, host: EngineHost): Promise<EngineOutcome<Own> | UnusableImage>;
  /** Called once no call is running. */
  close(): Promise<void>;
}

export interface EngineRequest {
  readonly code: string;
  readonly input: Json | undefined;
  /** The code's own time. The deadline and the other limits are those of the grants. */
  readonly timeoutMs: number;
  /** Whether to make an image of the state that the code leaves. */
  readonly keepsState: boolean;
  /** Whether the host may answer an exchange with a pause. */
  readonly mayPause?: boolean | undefined;
  /** The host functions of this call, when the grants do not name them all. */
  readonly functions?: readonly HostDeclaration[] | undefined;
}

/** All that one call may reach outside its engine. */
export interface EngineHost {
  /** Calls with the same text count as one user's, wherever calls must take turns. */
  readonly user: string;
  /** The session's mounts and its artifacts, by the paths that the code sees. A REPL's are the same in each call. */
  readonly folders: ReadonlyMap<string, HostFolder>;
  /** Where to find the dependencies of an image that another build made. */
  readonly dependencies?: BaseStore | undefined;
  /** Cancels the call. */
  readonly signal: AbortSignal;
  /** Absent when the engine runs code of its own, which has no host functions. */
  readonly functions?: FunctionService | undefined;
}

/** The host functions of one call. */
export interface FunctionService {
  /** Answers the untrusted JSON of an `Exchange`, and never rejects. `obstacle` is why the engine could not pause here. */
  answer(exchange: string, obstacle: string | undefined): Promise<ExchangeAnswer | "pause">;
  /** Stops the functions that are under way. The engine calls it as soon as the code has ended or was stopped. */
  stop(): void;
}

export interface CapturedOutput {
  readonly stdout: string;
  readonly stderr: string;
  readonly stdoutTruncated: boolean;
  readonly stderrTruncated: boolean;
}

export type Output = Pick<SandboxResult, "output" | "outputText">;

export interface EngineOutcome<Own extends Image = Image> extends Output {
  /** The code ran to its end in the first two, waits in the third, and was stopped in the others. */
  readonly ending:
    | "success"
    | "exception"
    | "paused"
    | "memory"
    | "disk"
    | "crash"
    | "timeout"
    | "deadline"
    | "cancelled";
  /** Why it crashed. */
  readonly detail: string;
  readonly captured: CapturedOutput;
  readonly durationMs: number;
  /** A line for the model about the session itself. */
  readonly notice?: string | undefined;
  /** What the session goes on from. Without it, the session keeps the image that it had. After a pause, it is the paused call. */
  readonly image: Own | undefined;
}

/** No code ran. The session must start clean, or its paused call cannot go on. */
export interface UnusableImage {
  readonly loss: Loss;
}

import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../../../core/error.js";
import { sizeOf } from "../../../images/pieces.js";
import type { PagedBytes } from "../../../memory/paged-bytes.js";
import { frameHead } from "../../frame.js";
import { type FrameLimits, FrameReader, type UntrustedFrame } from "../../frame-reader.js";
import type { WorkerBase } from "../base-parts.js";
import { type CallMessage, PIPE_FD, type ReplyMessage } from "../protocol.js";
import { readInTurns } from "./read-in-turns.js";

const START_TIMEOUT_MS = 60_000;
/** How long a worker gets to report its output before it is killed. */
const STOP_GRACE_MS = 500;
/** How much of an image is queued for the pipe at once. */
const SEND_BYTES = 2 ** 20;
const IDLE_LIMITS: FrameLimits = { messageBytes: 64, rawBytes: 0 };

export interface WorkerListener {
  readonly limits: FrameLimits;
  /** A throw ends the worker. What a worker had sent before it was stopped still arrives. */
  onFrame(frame: UntrustedFrame): void;
  /** `lastWords` is what it wrote when it was asked to stop. */
  onExit(reason: string, lastWords: string): void;
}

function allowReading(folder: string): string {
  return `--allow-fs-read=${join(folder, "*")}`;
}

/** Node's flags for a process that can read the sandbox's own files and nothing else. */
export function confinementFlags(folder: string, memoryCap: number): string[] {
  return [
    process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission",
    allowReading(folder),
    "--allow-worker",
    "--disallow-code-generation-from-strings",
    "--no-warnings",
    `--wasm-max-mem-pages=${memoryCap / 2 ** 16}`,
  ];
}

/** One confined process, which runs one call at a time. Nothing that it sends is trusted. */
export class WorkerProcess {
  readonly memoryCap: number;
  readonly base: WorkerBase;
  /** Rejects if the process ends before it can take a call. */
  readonly ready: Promise<void>;
  readonly exited: Promise<void>;
  /** The image that is in its memory, which need not be sent again. */
  resident: WeakRef<object> | undefined;
  listener: WorkerListener | undefined;
  /** The memory that it has held for sessions, by its own account. */
  heldBytes = 0;
  readonly #child: ChildProcess;
  readonly #pipe: Socket;
  #alive = true;
  #failure = "";

  constructor(memoryCap: number, base: WorkerBase) {
    this.base = base;
    this.memoryCap = memoryCap;
    const { program: folder, stock, packages } = base;
    const baseFolders = [stock.folder, ...(packages ? [packages.folder, packages.imports.folder] : [])];
    const others = [...new Set(baseFolders)].filter((other) => other !== folder);
    const flags = [...confinementFlags(folder, memoryCap), ...others.map(allowReading)];
    this.#child = spawn(process.execPath, [...flags, join(folder, "main.cjs"), ...baseFolders], {
      cwd: folder,
      env: {},
      stdio: ["pipe", "pipe", "pipe", "pipe"],
      windowsHide: true,
      // Ctrl-C is for the host to handle, so the worker is kept out of the terminal's process group.
      detached: true,
    });
    this.#child.on("error", (error) => this.kill(error.message));
    this.#pipe = this.#child.stdio[PIPE_FD] as Socket;
    // A broken pipe means that the process is ending, which `close` reports.
    for (const stream of this.#child.stdio) stream?.on("error", () => this.kill());
    this.#readFrames();
    this.exited = this.#awaitExit();
    this.ready = this.#awaitReady();
    this.ready.catch(() => {});
    this.keepHostAlive(false);
  }

  get alive(): boolean {
    return this.#alive;
  }

  reply(message: ReplyMessage, bytes: Uint8Array): void {
    this.#write([frameHead(message, bytes.length), bytes]);
  }

  /** Sends the layers only as fast as the worker reads them. It never rejects. */
  async sendCall(message: CallMessage, layers: readonly PagedBytes[]): Promise<void> {
    let parts: Uint8Array[] = [frameHead(message, sizeOf(layers))];
    let queuedBytes = 0;
    try {
      for (const layer of layers) {
        for (const chunk of layer.chunks()) {
          if (queuedBytes >= SEND_BYTES) {
            await new Promise((written) => this.#write(parts, written));
            await setImmediate();
            if (!this.#alive) return;
            [parts, queuedBytes] = [[], 0];
          }
          parts.push(chunk);
          queuedBytes += chunk.length;
        }
      }
      this.#write(parts);
    } catch (error) {
      this.kill(messageOf(error));
    }
  }

  /** Reads no more from the worker until then. */
  pauseUntil(resumed: Promise<void>): void {
    this.#pipe.pause();
    void resumed.then(() => this.#pipe.resume());
  }

  keepHostAlive(keep: boolean): void {
    for (const handle of [this.#child, ...(this.#child.stdio as unknown as Socket[])]) handle[keep ? "ref" : "unref"]();
  }

  /** Asks the process to report what the call has printed, and to end. */
  stop(): void {
    this.#alive = false;
    this.#child.stdin?.write("\n");
    setTimeout(() => this.kill(), STOP_GRACE_MS).unref();
  }

  kill(reason = ""): void {
    this.#alive = false;
    this.#failure ||= reason;
    this.#child.kill("SIGKILL");
  }

  #write(parts: readonly Uint8Array[], onWritten?: (error: unknown) => void): void {
    const filled = parts.filter((part) => part.length > 0);
    this.#pipe.cork();
    for (const [index, part] of filled.entries()) {
      this.#pipe.write(part, index === filled.length - 1 ? onWritten : undefined);
    }
    this.#pipe.uncork();
  }

  #readFrames(): void {
    const reader = new FrameReader();
    const limits = (): FrameLimits => this.listener?.limits ?? IDLE_LIMITS;
    let isBroken = false;
    readInTurns(this.#pipe, (data) => {
      if (isBroken) return;
      try {
        for (const frame of reader.read(data, limits)) {
          if (!this.listener) throw new Error("it spoke out of turn");
          this.listener.onFrame(frame);
        }
        // A worker that asks without reading its answers would fill the host's memory with them.
        if (this.#pipe.writableLength > limits().rawBytes + 2 ** 20) throw new Error("it does not read its replies");
      } catch (error) {
        isBroken = true;
        this.kill(messageOf(error));
      }
    });
  }

  #awaitExit(): Promise<void> {
    let [lastWords, complaint] = ["", ""];
    this.#child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      if (lastWords.length < (this.listener?.limits.messageBytes ?? 0)) lastWords += text;
    });
    this.#child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      complaint = (complaint + text).slice(0, 2000);
    });
    return new Promise((resolve) => {
      this.#child.on("exit", () => {
        this.#alive = false;
      });
      this.#child.on("close", (code, signal) => {
        // Node's own complaints name host paths, so only a failure to start shows them.
        const reason = this.#failure || (this.listener?.limits === IDLE_LIMITS && complaint.trim());
        this.listener?.onExit(reason || `its process ended with ${signal ?? `code ${code}`}`, lastWords);
        resolve();
      });
    });
  }

  #awaitReady(): Promise<void> {
    const timer = setTimeout(() => this.kill("it did not start in time"), START_TIMEOUT_MS).unref();
    return new Promise<void>((resolve, reject) => {
      this.listener = {
        limits: IDLE_LIMITS,
        onFrame: () => {
          this.listener = undefined;
          resolve();
        },
        onExit: (reason) => reject(new Error(reason)),
      };
    }).finally(() => clearTimeout(timer));
  }
}

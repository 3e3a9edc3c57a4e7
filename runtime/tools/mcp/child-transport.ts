import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { type JSONRPCMessage, serializeMessage } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { LineReader } from "./line-reader.js";
import type { McpCommand } from "./server.js";

const KEPT_STDERR = 65_536;

/** The client passes these on by default, and no program needs them to start. `spawn` skips an undefined value. */
const WITHHELD: object = { LOGNAME: undefined, SHELL: undefined, TERM: undefined, USER: undefined };

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill();
});

/** A child that does not keep this process alive. While a request waits, its timer does. */
export class ChildTransport extends StdioClientTransport {
  #stderr = "";
  #closing: Promise<void> | undefined;

  constructor({ command, args = [], env, cwd }: McpCommand) {
    super({ command, args: [...args], env: { ...WITHHELD, ...env }, cwd: cwd ?? process.cwd(), stderr: "pipe" });
    this.stderr?.on("data", (chunk) => {
      this.#stderr = (this.#stderr + chunk).slice(-KEPT_STDERR);
    });
  }

  /** The end of what the child wrote to its standard error, once it has ended. */
  get lastWords(): string {
    return this.#child() ? "" : this.#stderr.trim();
  }

  override async start(): Promise<void> {
    await super.start();
    const child = this.#child();
    if (!child) return;
    running.add(child);
    child.once("exit", () => running.delete(child)).unref();
    for (const pipe of child.stdio) (pipe as Socket | null)?.unref();
    // The client's reader ends the child, and with it every call, when one reply passes 10 MiB.
    const reader = new LineReader();
    child.stdout?.removeAllListeners("data").on("data", (chunk: Buffer) => {
      for (const message of reader.read(chunk)) this.#deliver(message);
    });
  }

  /** The client's own `send` waits for the pipe to drain, which never happens if the child has just exited. */
  override async send(message: JSONRPCMessage): Promise<void> {
    const input = this.#child()?.stdin;
    if (!input) throw new Error("the program has ended");
    input.write(serializeMessage(message));
  }

  override close(): Promise<void> {
    // The client waits on timers that hold nothing open, so the process could end in the middle of this call.
    const hold = setInterval(() => {}, 60_000);
    this.#closing ??= super.close();
    return this.#closing.finally(() => clearInterval(hold));
  }

  /** The client has no public way to reach the child. */
  #child(): ChildProcess | undefined {
    return Reflect.get(this, "_process");
  }

  /** An exception in a stream's listener would end this process. */
  #deliver(message: JSONRPCMessage): void {
    try {
      this.onmessage?.(message);
    } catch (error) {
      this.onerror?.(error as Error);
    }
  }
}

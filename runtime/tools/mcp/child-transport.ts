import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { McpCommand } from "./server.js";

const KEPT_STDERR = 65_536;

/** The SDK passes these on by default, and no program needs them to start. `spawn` skips an undefined value. */
const WITHHELD: object = { LOGNAME: undefined, SHELL: undefined, TERM: undefined, USER: undefined };

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill();
});

/** A child that does not keep this process alive. While a request waits, its timer does. */
export class ChildTransport extends StdioClientTransport {
  /** The end of what the child wrote to its standard error. */
  lastWords = "";
  #closing: Promise<void> | undefined;

  constructor({ command, args = [], env, cwd }: McpCommand) {
    super({ command, args: [...args], env: { ...WITHHELD, ...env }, cwd: cwd ?? process.cwd(), stderr: "pipe" });
    this.stderr?.on("data", (chunk) => {
      this.lastWords = (this.lastWords + chunk).slice(-KEPT_STDERR);
    });
  }

  override async start(): Promise<void> {
    await super.start();
    // The SDK has no public way to reach the child.
    const child: ChildProcess | undefined = Reflect.get(this, "_process");
    if (!child) return;
    running.add(child);
    child.once("exit", () => running.delete(child)).unref();
    for (const pipe of child.stdio) (pipe as Socket | null)?.unref();
  }

  override close(): Promise<void> {
    // The SDK waits on timers that hold nothing open, so the process could end in the middle of this call.
    const hold = setInterval(() => {}, 60_000);
    this.#closing ??= super.close();
    return this.#closing.finally(() => clearInterval(hold));
  }
}

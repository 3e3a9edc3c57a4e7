import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { packageFile } from "../../../runtime/machine/package-file.js";

/** A process that starts during an outage says this and exits, for its supervisor to try again. */
const OUTAGE = /^error: cannot (work for Temporal at|open the PostgreSQL store)/m;
const RESTART_MS = 500;

/** One process of a fleet, with a supervisor. */
export class Member implements AsyncDisposable {
  /** The last output of each process that has ended by itself. */
  readonly crashes: string[] = [];
  readonly #cwd: string;
  readonly #args: readonly string[];
  #child: ChildProcess | undefined;
  #isDisposed = false;

  constructor(cwd: string, args: readonly string[]) {
    this.#cwd = cwd;
    this.#args = args;
  }

  /** Kills the process, if there is one, and resolves once another says that it is at work. */
  async replace(): Promise<void> {
    await this.#kill();
    while (!this.#isDisposed && !(await this.#start())) await sleep(RESTART_MS);
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.#isDisposed = true;
    return this.#kill();
  }

  async #start(): Promise<boolean> {
    const child = spawn(process.execPath, [packageFile("dist/cli.js"), ...this.#args], { cwd: this.#cwd });
    this.#child = child;
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr = (stderr + chunk).slice(-2000);
    });
    const closed = once(child, "close").then(() => false);
    const hasStarted = await Promise.race([once(child.stdout, "data").then(() => true), closed]);
    if (hasStarted) void closed.then(() => child.killed || this.crashes.push(stderr));
    else if (!child.killed && !OUTAGE.test(stderr)) throw new Error(`${this.#args[0]} did not start: ${stderr}`);
    return hasStarted;
  }

  async #kill(): Promise<void> {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }
}

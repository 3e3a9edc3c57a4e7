import type { ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, openSync, rmSync, statSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { join, relative } from "node:path";
import { stagingArea } from "../../artifacts/staging-area.js";
import { isWithin } from "../../grants/mount-paths.js";
import { type Enclosure, enclose, GUEST, type Root, rootPath, SOCKET, sitePath, systemPaths } from "./bubblewrap.js";
import { confinementRefusal } from "./installation.js";

const START = `import sys; sys.path.append("${GUEST}"); from _sandbox_native.start import main; main()`;
/** Importing large packages from a cold disk is slow. */
const START_TIMEOUT_MS = 300_000;
/** Cells that are made ahead, so that one is built while another runs. */
const SPARE_CELLS = 2;

/** A confined Python that has imported the packages, and forks a cell on request. It never runs a model's code. */
export class Template {
  readonly enclosure: Enclosure;
  readonly exited: Promise<void>;
  /** The engines that use it. */
  readonly users = new Set<object>();
  readonly #identities: readonly (string | undefined)[];
  readonly #server: Server = createServer((socket) => this.#arrive(socket));
  readonly #child: ChildProcess;
  readonly #spares = new Set<Socket>();
  readonly #waiting: { resolve(socket: Socket): void; reject(error: unknown): void }[] = [];
  readonly #startTimer: NodeJS.Timeout;
  /** The socket's file, which is needed only until bubblewrap has mounted it. */
  #address: string | undefined;
  #failure: Error | undefined;

  constructor(enclosure: Enclosure) {
    this.enclosure = enclosure;
    this.#identities = enclosure.roots.map(({ path }) => identityOf(path));
    this.#address = this.#listen();
    const { python, site } = enclosure;
    const settings = { socket: SOCKET, system: systemPaths(python), site: site ? sitePath(python) : null };
    this.#child = enclose(enclosure, this.#address, [
      "-I",
      "-u",
      "-B",
      "-X",
      "utf8",
      "-c",
      START,
      JSON.stringify(settings),
    ]);
    let lastWords = "";
    this.#child.stdout?.resume();
    this.#child.stderr?.on("data", (data: Buffer) => (lastWords = (lastWords + data).slice(-2000)));
    this.#child.on("error", (error: NodeJS.ErrnoException) => (lastWords = `bwrap cannot be run (${error.code})`));
    this.exited = new Promise((resolve) => this.#child.on("close", () => resolve(this.#fail(lastWords))));
    this.#startTimer = setTimeout(() => {
      lastWords = "importing the packages took too long";
      this.#child.kill("SIGKILL");
    }, START_TIMEOUT_MS).unref();
    this.#child.stdin?.write("c".repeat(SPARE_CELLS));
    this.#keepHostAlive(false);
  }

  get isOpen(): boolean {
    return this.#failure === undefined;
  }

  /** Where it sees a host folder, if it has that folder with this access, and the host has not replaced it. */
  pathOf({ path, writable }: Root): string | undefined {
    const { roots } = this.enclosure;
    const index = roots.findIndex(
      (root, at) =>
        isWithin(root.path, path) && (root.writable || !writable) && identityOf(root.path) === this.#identities[at],
    );
    return index < 0 ? undefined : join(rootPath(index), relative((roots[index] as Root).path, path));
  }

  /** The connection to a new cell. */
  async cell(): Promise<Socket> {
    if (this.#failure) throw this.#failure;
    const [spare] = this.#spares;
    this.#child.stdin?.write("c");
    if (spare) {
      this.#spares.delete(spare);
      return spare;
    }
    this.#keepHostAlive(true);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** Ends it and every cell of it. */
  async close(): Promise<void> {
    this.#failure ??= new Error("the sandbox was closed");
    this.#keepHostAlive(true);
    // Once it has started, it ends by itself, and bubblewrap then waits for all of its processes.
    if (this.#address) this.#child.kill("SIGKILL");
    else this.#child.stdin?.end();
    await this.exited;
  }

  /** A socket's address is short, so the folder is named by a descriptor. */
  #listen(): string {
    const [folder, name] = [stagingArea(), randomUUID()];
    const fd = openSync(folder, "r");
    // If this fails, bubblewrap finds no socket, and says so.
    this.#server.on("error", () => {});
    this.#server.listen({ path: `/proc/self/fd/${fd}/${name}`, exclusive: true }).unref();
    closeSync(fd);
    return join(folder, name);
  }

  #arrive(socket: Socket): void {
    this.#endStart();
    socket.on("error", () => {}).unref();
    const waiter = this.#waiting.shift();
    if (waiter) waiter.resolve(socket);
    else this.#spares.add(socket);
    if (this.#waiting.length === 0 && !this.#failure) this.#keepHostAlive(false);
  }

  #fail(lastWords: string): void {
    this.#failure ??= confinementRefusal(lastWords);
    this.#endStart();
    this.#server.close();
    for (const spare of this.#spares) spare.destroy();
    for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
  }

  #endStart(): void {
    if (this.#address) rmSync(this.#address, { force: true });
    this.#address = undefined;
    clearTimeout(this.#startTimer);
  }

  #keepHostAlive(keep: boolean): void {
    const pipes = ([...(this.#child.stdio ?? [])] as Socket[]).filter((pipe) => !pipe.destroyed);
    for (const handle of [this.#child, ...pipes]) handle[keep ? "ref" : "unref"]();
  }
}

function identityOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}

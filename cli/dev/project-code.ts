import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import { packageFile } from "../../runtime/machine/package-file.js";
import { importModule, registerOwnHooks, registerTypeScript } from "../import-module.js";
import { REVISION } from "./reload-hook.js";

const commonJsCache = createRequire(import.meta.url).cache;

/** The project's handlers and all of its files that they import. When any of them changes, all load anew. */
export class ProjectCode {
  revision = 0;
  readonly #dir: string;
  readonly #channel = new MessageChannel();
  /** Each file, and how it stood when it was loaded. */
  readonly #stamps = new Map<string, string>();
  #failed = false;

  constructor(dir: string) {
    this.#dir = dir;
    registerTypeScript(dir);
    registerOwnHooks({ root: pathToFileURL(join(dir, "/")).href, port: this.#channel.port2 });
  }

  get files(): Iterable<string> {
    return this.#stamps.keys();
  }

  /** Starts a new revision if a file has changed. Node also remembers a failed import, so one of those does too. */
  refresh(): void {
    if (!this.#failed && [...this.#stamps].every(([file, stamp]) => stampOf(file) === stamp)) return;
    this.revision++;
    this.#failed = false;
    for (const file of this.#commonJsFiles()) delete commonJsCache[file];
    this.#stamps.clear();
  }

  async importHandlers(file: string): Promise<Record<string, unknown>> {
    this.#note(file);
    try {
      return await importModule(file, `?${REVISION}=${this.revision}`);
    } catch (error) {
      this.#failed = true;
      throw error;
    } finally {
      const { port1 } = this.#channel;
      for (let told = receiveMessageOnPort(port1); told; told = receiveMessageOnPort(port1))
        this.#note(fileURLToPath(told.message));
      for (const loaded of this.#commonJsFiles()) this.#note(loaded.replace(/\?[^/]*$/, ""));
    }
  }

  /** A generated module has no state, so it loads anew by itself, and the handlers keep theirs. */
  importGenerated(file: string): Promise<Record<string, unknown>> {
    delete commonJsCache[file];
    return importModule(file, `?adk-gen-stamp=${stampOf(file)}`).finally(() => delete commonJsCache[file]);
  }

  #note(file: string): void {
    if (!this.#stamps.has(file)) this.#stamps.set(file, stampOf(file));
  }

  #commonJsFiles(): string[] {
    return Object.keys(commonJsCache).filter((file) => {
      const steps = relative(this.#dir, file).split(sep);
      return (
        steps[0] !== ".." &&
        !steps.includes("node_modules") &&
        !file.includes("?adk-gen-stamp") &&
        !file.startsWith(packageFile("dist"))
      );
    });
  }
}

function stampOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false, bigint: true });
  return `${stats?.ino}-${stats?.mtimeNs}-${stats?.size}`;
}

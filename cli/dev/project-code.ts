import { randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import { slashedPath } from "../../runtime/machine/host-path.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { importModule, registerOwnHooks, registerTypeScript } from "../import-module.js";
import type { Importer } from "../load-app.js";
import { filesThatMend } from "./missing-module.js";
import { REVISION } from "./reload-hook.js";

const commonJsCache = createRequire(import.meta.url).cache;

/** A build waits this long for a handlers file to load, and then goes on without it. */
const IMPORT_SECONDS = 10;
/** A missing module is polled for, since its folder may be missing too. */
const POLL_MS = 300;

/** The project's handlers and all of its files that they import. When any of them changes, all load anew. */
export class ProjectCode {
  revision = 0;
  /** Called when an import that failed or took too long may now succeed. */
  onLoadable = (): void => {};
  readonly #dir: string;
  readonly #channel = new MessageChannel();
  /** Each file, and how it stood when it was loaded. */
  readonly #stamps = new Map<string, string>();
  /** The handlers files of this revision that took too long, and are still loading. */
  readonly #overdue = new Set<string>();
  readonly #polls: NodeJS.Timeout[] = [];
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
    this.#forgetCommonJs();
    this.#stamps.clear();
    this.#overdue.clear();
    for (const poll of this.#polls.splice(0)) clearInterval(poll);
  }

  async importHandlers(file: string): Promise<Record<string, unknown>> {
    this.#note(file);
    try {
      const module = this.#overdue.has(file) ? undefined : await this.#importInTime(file);
      if (module) return module;
      throw new Error(`it is still loading after ${IMPORT_SECONDS} s; look for a top-level await that never ends`);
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

  /** Imports the handlers once more, with state of their own. Those that are served keep theirs. */
  apart(): Importer {
    const query = `?${REVISION}=${randomUUID()}`;
    this.#forgetCommonJs();
    return {
      importGenerated: (file) => this.importGenerated(file),
      importHandlers: (file) => importModule(file, query),
    };
  }

  async #importInTime(file: string): Promise<Record<string, unknown> | undefined> {
    const { revision } = this;
    const loading = importModule(file, `?${REVISION}=${revision}`);
    try {
      const module = await Promise.race([loading, setTimeout(IMPORT_SECONDS * 1000, undefined, { ref: false })]);
      if (module) return module;
    } catch (error) {
      this.#failed = true;
      this.#awaitAny(filesThatMend(error, this.#dir).filter((path) => !existsSync(path)));
      throw error;
    }
    this.#overdue.add(file);
    const settled = (): void => {
      if (revision === this.revision && this.#overdue.delete(file)) this.onLoadable();
    };
    loading.then(settled, settled);
    return undefined;
  }

  #awaitAny(missing: readonly string[]): void {
    if (missing.length === 0) return;
    const poll = setInterval(() => {
      if (!missing.some((path) => existsSync(path))) return;
      clearInterval(poll);
      this.onLoadable();
    }, POLL_MS);
    this.#polls.push(poll.unref());
  }

  #forgetCommonJs(): void {
    for (const file of this.#commonJsFiles()) delete commonJsCache[file];
  }

  #note(file: string): void {
    if (!this.#stamps.has(file)) this.#stamps.set(file, stampOf(file));
  }

  #commonJsFiles(): string[] {
    return Object.keys(commonJsCache).filter(
      (file) =>
        contains(this.#dir, file) &&
        !slashedPath(this.#dir, file).split("/").includes("node_modules") &&
        !file.includes("?adk-gen-stamp") &&
        !file.startsWith(packageFile("dist")),
    );
  }
}

function stampOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false, bigint: true });
  return `${stats?.ino}-${stats?.mtimeNs}-${stats?.size}`;
}

import type { Artifacts } from "../../core/artifacts.js";
import { removeFolder } from "../files/remove-folder.js";
import { StagedFolder } from "./staged-folder.js";

/** What the staged folders that no call is using may hold, in the whole process. */
const IDLE_BYTES = 2 ** 30;
/** How long an unused folder keeps its copies. This process is not told when another one deletes the session. */
const IDLE_MS = 10 * 60_000;

/** The folders that hold copies, and that no call is using. The least recently used comes first. */
const filledFolders = new Map<StagedFolder, { readonly bytes: number; readonly expiry: NodeJS.Timeout }>();
/** The folders that are being emptied, which no call may use until that is done. */
const emptying = new WeakMap<StagedFolder, Promise<void>>();
let idleBytes = 0;

/** A session's staged folders. Calls that overlap have one each, so that each saves or undoes only its own changes. */
export class SessionArtifacts {
  readonly #idle: StagedFolder[] = [];
  #closed = false;

  /** Lends `work` a folder that is up to date. Whatever it leaves unsaved there is removed. */
  async lend<Result>(artifacts: Artifacts, work: (folder: StagedFolder) => Promise<Result>): Promise<Result> {
    const folder = this.#idle.pop() ?? new StagedFolder();
    stopCounting(folder);
    try {
      await emptying.get(folder);
      await folder.fill(artifacts);
      return await work(folder);
    } finally {
      // What cannot be removed now fails the next call, which reports it.
      await folder.undoChanges().catch(() => {});
      this.#idle.push(folder);
      if (this.#closed) await this.close();
      else countAsIdle(folder);
    }
  }

  /** Removes the folders. One that is lent goes when it is given back. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const folder of this.#idle.splice(0)) {
      stopCounting(folder);
      await emptying.get(folder);
      await removeFolder(folder.root);
    }
  }
}

function countAsIdle(latest: StagedFolder): void {
  const { bytes } = latest;
  filledFolders.set(latest, { bytes, expiry: setTimeout(empty, IDLE_MS, latest).unref() });
  idleBytes += bytes;
  for (const oldest of filledFolders.keys()) {
    if (idleBytes <= IDLE_BYTES || oldest === latest) break;
    empty(oldest);
  }
}

function empty(folder: StagedFolder): void {
  stopCounting(folder);
  const emptied = folder.empty().catch(() => {});
  emptying.set(folder, emptied);
}

function stopCounting(folder: StagedFolder): void {
  const { bytes = 0, expiry } = filledFolders.get(folder) ?? {};
  clearTimeout(expiry);
  idleBytes -= bytes;
  filledFolders.delete(folder);
}

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, statSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { isBusy } from "./connection.js";
import { connectDriver } from "./driver.js";

/** A file this young may belong to a process that has yet to lock it. */
const LOCKING_GRACE_MS = 60_000;

/** Each process locks a file of its own. The system lifts the lock when the process ends, however it ends. */
export class SqlitePresence {
  readonly name: string = randomUUID();
  readonly #folder: string;
  readonly #lock: DatabaseSyncInstance | undefined;

  constructor(folder: string) {
    this.#folder = folder;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#others();
    this.#lock = lock(join(folder, this.name));
  }

  /** Whether no other process has the store open. */
  isAlone(): boolean {
    return this.#others().length === 0;
  }

  /** Removes the file of a process that has ended. */
  isPresent(name: string): boolean {
    const file = join(this.#folder, name);
    if (!/^[\w-]+$/.test(name) || !existsSync(file)) return false;
    const taken = lock(file);
    if (!taken) return true;
    taken.close();
    remove(file);
    return false;
  }

  close(): void {
    this.#lock?.close();
    remove(join(this.#folder, this.name));
  }

  /** Lists the other processes, and removes the files of those that have ended. */
  #others(): string[] {
    return readdirSync(this.#folder).filter((name) => {
      const madeAt = statSync(join(this.#folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      return name !== this.name && (Date.now() - madeAt <= LOCKING_GRACE_MS || this.isPresent(name));
    });
  }
}

/** Windows refuses while another process has the file open to try its lock. The next one to try removes it. */
function remove(file: string): void {
  try {
    unlinkSync(file);
  } catch (error) {
    if (!["ENOENT", "EBUSY", "EPERM"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

/** Node has no file locks, and SQLite has them on every system. */
function lock(file: string): DatabaseSyncInstance | undefined {
  const connection = connectDriver(file, 0);
  try {
    connection.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return connection;
  } catch (error) {
    connection.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
}

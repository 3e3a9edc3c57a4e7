import { setTimeout as sleep } from "node:timers/promises";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { messageOf } from "../../../core/error.js";
import type { Statement } from "../database.js";
import { connectDriver } from "./driver.js";

/** The driver waits for a lock by blocking, so it waits only briefly, and we wait between its attempts. */
export const BLOCKING_WAIT_MS = 10;
const PATIENCE_MS = 30_000;

/**
 * A connection to the store's file, which is attached as the schema `store`. The driver cannot finalize a statement, so
 * it keeps a connection's main file open until every statement has been collected. Detaching closes a file at once.
 */
export class Connection {
  readonly #driver: DatabaseSyncInstance = connectDriver(":memory:", BLOCKING_WAIT_MS);
  readonly #prepared = new Map<string, StatementSyncInstance>();

  constructor(file: string) {
    try {
      this.run(["ATTACH $1 AS store", file]);
    } catch (error) {
      this.#driver.close();
      throw error;
    }
  }

  run<Row>([sql, ...parameters]: Statement): Row[] {
    let statement = this.#prepared.get(sql);
    if (!statement) {
      statement = this.#driver.prepare(sql.replace(/\$(?=\d)/g, "?"));
      this.#prepared.set(sql, statement);
    }
    return statement.all(...parameters);
  }

  /** The first column of the first row. */
  value(sql: string): unknown {
    return Object.values(this.run<object>([sql])[0] ?? {})[0];
  }

  exec(sql: string): void {
    this.#driver.exec(sql);
  }

  transaction<T>(work: () => T): T {
    this.run(["BEGIN IMMEDIATE"]);
    try {
      const result = work();
      this.run(["COMMIT"]);
      return result;
    } finally {
      if (this.#driver.isTransaction) this.exec("ROLLBACK");
    }
  }

  close(): void {
    this.exec("DETACH store");
    this.#driver.close();
  }
}

/** Repeats an attempt for as long as another process holds the lock that it needs. */
export async function patiently<T>(attempt: () => T, patienceMs = PATIENCE_MS): Promise<T> {
  for (const deadline = Date.now() + patienceMs; ; await sleep(1 + Math.random() * BLOCKING_WAIT_MS)) {
    try {
      return attempt();
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
}

// The driver gives no code with the errors of a statement's `all`, so they are told apart by SQLite's own words.

export function isBusy(error: unknown): boolean {
  return messageOf(error).includes("database is locked");
}

export function isBrokenConstraint(error: unknown): boolean {
  return messageOf(error).includes("constraint failed");
}

export function isNotDatabase(error: unknown): boolean {
  return messageOf(error).includes("file is not a database");
}

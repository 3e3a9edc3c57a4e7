import { AdkError, asAdkError, messageOf } from "../../../core/error.js";
import { Locks } from "../../locks.js";
import { BrokenConstraint, type Database, type Statement } from "../database.js";
import { type Connection, isBrokenConstraint, isBusy, patiently } from "./connection.js";
import { Eraser } from "./eraser.js";
import { SqlitePresence } from "./presence.js";
import { eraseStrayCopies, hasDeletions } from "./stray-copies.js";
import { splitWholeImages } from "./upgrade.js";

interface Write {
  readonly statements: readonly Statement[];
  readonly durable: boolean;
  resolve(rows: never[]): void;
  reject(error: unknown): void;
}

export class SqliteDatabase implements Database {
  readonly dialect = "sqlite";
  readonly file: string;
  readonly #connection: Connection;
  readonly #presence: SqlitePresence;
  readonly #eraser: Eraser;
  readonly #locks = new Locks();
  #queue: Write[] = [];
  #flushing: Promise<void> = Promise.resolve();
  #durable: boolean | undefined;
  #closed = false;

  readonly fullText: Database["fullText"] = {
    termsFrom: (parameter) => parameter,
    search: (userKey, terms, limit) => [
      `SELECT entry FROM adk_gen_memory_index CROSS JOIN adk_gen_memory ON id = adk_gen_memory_index.rowid
       WHERE adk_gen_memory_index MATCH $1 AND user_key = $2 ORDER BY rank, id DESC LIMIT $3`,
      terms.map((term) => `"${term}"`).join(" OR "),
      userKey,
      limit,
    ],
  };

  constructor(connection: Connection, file: string) {
    this.file = file;
    this.#connection = connection;
    this.#presence = new SqlitePresence(`${file}-processes`);
    this.#eraser = new Eraser(connection);
    this.#eraseStrayCopiesIfAlone();
  }

  read<Row>(statement: Statement): Promise<Row[]> {
    return this.#attempt(() => this.#connection.run<Row>(statement));
  }

  write<Row>(statements: readonly Statement[], kind?: "lease" | "bulk"): Promise<Row[]> {
    const enqueue = (): Promise<Row[]> => this.#enqueue(statements, kind !== "lease");
    return kind === "bulk" ? this.#locks.holding([kind], enqueue) : enqueue();
  }

  splitWholeImages(session: number | string): Promise<void> {
    return this.#attempt(() => splitWholeImages(this.#connection, session));
  }

  erase(): Promise<void> {
    return this.#eraser.erase();
  }

  eraseSoon(): void {
    this.#eraser.eraseSoon();
  }

  async presence(): Promise<string> {
    return this.#presence.name;
  }

  async isPresent(presence: string): Promise<boolean> {
    return this.#presence.isPresent(presence);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#flushing;
    await this.#eraser.close();
    this.#eraseStrayCopiesIfAlone();
    this.#presence.close();
    this.#connection.close();
  }

  async #attempt<T>(work: () => T): Promise<T> {
    this.#requireOpen();
    try {
      return await patiently(work);
    } catch (error) {
      throw failure(error);
    }
  }

  /** A failure, for want of disk say, leaves the store sound, and is tried again at the next chance. */
  #eraseStrayCopiesIfAlone(): void {
    try {
      if (hasDeletions(this.#connection) && this.#presence.isAlone()) eraseStrayCopies(this.#connection);
    } catch (error) {
      process.emitWarning(
        `the tables of the store ${this.file} could not be rebuilt after a deletion: ${messageOf(error)}`,
      );
    }
  }

  /** Writes that arrive together share one commit, and so one wait for the disk. */
  #enqueue<Row>(statements: readonly Statement[], durable: boolean): Promise<Row[]> {
    return new Promise((resolve, reject) => {
      this.#requireOpen();
      if (this.#queue.push({ statements, durable, resolve, reject }) > 1) return;
      this.#flushing = this.#flushing.then(() => new Promise(setImmediate)).then(() => this.#flush());
    });
  }

  async #flush(): Promise<void> {
    const writes = this.#queue;
    this.#queue = [];
    await this.#commit(writes).catch(async (error: unknown) => {
      // One write's failure must not be another's, so each is tried alone.
      if (writes.length === 1 || isBusy(error)) for (const write of writes) write.reject(failure(error));
      else for (const write of writes) await this.#commit([write]).catch((own: unknown) => write.reject(failure(own)));
    });
  }

  async #commit(writes: readonly Write[]): Promise<void> {
    const connection = this.#connection;
    const results = await patiently(() => {
      const durable = writes.some((write) => write.durable);
      if (durable !== this.#durable) connection.exec(`PRAGMA store.synchronous = ${durable ? "FULL" : "NORMAL"}`);
      this.#durable = durable;
      return connection.transaction(() =>
        writes.map(({ statements }) => statements.map((statement) => connection.run<never>(statement)).at(-1)),
      );
    });
    for (const [index, write] of writes.entries()) write.resolve(results[index] ?? []);
  }

  #requireOpen(): void {
    if (this.#closed) throw new AdkError("io", "the store is closed");
  }
}

function failure(error: unknown): Error {
  return isBrokenConstraint(error) ? new BrokenConstraint(String(error)) : asAdkError("io", "the store failed", error);
}

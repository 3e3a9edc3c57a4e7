import { chmodSync, existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "libsql";
import { AdkError, asAdkError } from "../../core/error.js";
import { BrokenConstraint, type Database, type Statement } from "./database.js";
import { pendingMigrations } from "./migrations.js";
import { isBusy, SqlitePresence } from "./sqlite-presence.js";

/** The driver waits for a lock by blocking, so it waits only briefly, and we wait between its attempts. */
const BLOCKING_WAIT_MS = 10;
const PATIENCE_MS = 30_000;
const OWNER_ONLY = 0o600;

interface Write {
  readonly statements: readonly Statement[];
  readonly durable: boolean;
  resolve(rows: never[]): void;
  reject(error: unknown): void;
}

export async function openSqlite(path: string): Promise<Database> {
  let connection: Sqlite.Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // Closing any descriptor of a file drops this process's locks on it, so one that exists is not opened here.
    if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: OWNER_ONLY });
    const file = realpathSync(path);
    const opened = new Sqlite(file, { timeout: BLOCKING_WAIT_MS });
    connection = opened;
    await patiently(() => prepare(opened, file));
    return new SqliteDatabase(opened, file);
  } catch (error) {
    connection?.close();
    if (Object(error).code === "SQLITE_NOTADB")
      throw new AdkError("config", `${path} is not a SQLite database, so it was left untouched`);
    throw asAdkError("io", `cannot open the store ${path}`, error);
  }
}

/** Nothing is changed before the file is known to be ours, or empty. */
function prepare(connection: Sqlite.Database, file: string): void {
  const column = (sql: string): unknown[] => connection.prepare(sql).pluck().all();
  const pending = (): string => {
    const tables = column("SELECT name FROM sqlite_schema").map(String);
    return pendingMigrations(
      "sqlite",
      file,
      tables,
      tables.includes("adk_gen_format") && column("SELECT version FROM adk_gen_format")[0],
    );
  };
  const isBehind = pending() !== "";
  chmodSync(file, OWNER_ONLY);
  connection.exec("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON");
  // Asked again under the lock, since another process may be opening it too.
  if (isBehind) connection.transaction(() => connection.exec(pending())).immediate();
}

async function patiently<T>(attempt: () => T): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(1 + Math.random() * BLOCKING_WAIT_MS)) {
    try {
      return attempt();
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
}

class SqliteDatabase implements Database {
  readonly file: string;
  readonly #connection: Sqlite.Database;
  readonly #presence: SqlitePresence;
  readonly #prepared = new Map<string, { statement: Sqlite.Statement; hasRows: boolean }>();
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

  constructor(connection: Sqlite.Database, file: string) {
    this.file = file;
    this.#connection = connection;
    this.#presence = new SqlitePresence(`${file}-processes`);
  }

  async read<Row>(statement: Statement): Promise<Row[]> {
    this.#requireOpen();
    try {
      return await patiently(() => this.#run(statement));
    } catch (error) {
      throw failure(error);
    }
  }

  /** Writes that arrive together share one commit, and so one wait for the disk. */
  write<Row>(statements: readonly Statement[], kind?: "lease"): Promise<Row[]> {
    return new Promise((resolve, reject) => {
      this.#requireOpen();
      if (this.#queue.push({ statements, durable: kind !== "lease", resolve, reject }) > 1) return;
      this.#flushing = this.#flushing.then(() => new Promise(setImmediate)).then(() => this.#flush());
    });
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
    this.#presence.close();
    // The driver closes only once its statements are collected, too late to fold the log into the file.
    this.#connection.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    this.#connection.close();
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
      if (durable !== this.#durable) connection.exec(`PRAGMA synchronous = ${durable ? "FULL" : "NORMAL"}`);
      this.#durable = durable;
      connection.exec("BEGIN IMMEDIATE");
      try {
        const rows = writes.map(({ statements }) => statements.map((statement) => this.#run(statement)).at(-1));
        connection.exec("COMMIT");
        return rows;
      } finally {
        if (connection.inTransaction) connection.exec("ROLLBACK");
      }
    });
    for (const [index, write] of writes.entries()) write.resolve(results[index] ?? []);
  }

  #run([sql, ...parameters]: Statement): never[] {
    let prepared = this.#prepared.get(sql);
    if (!prepared) {
      const statement = this.#connection.prepare(sql.replace(/\$(?=\d)/g, "?"));
      prepared = { statement, hasRows: statement.columns().length > 0 };
      this.#prepared.set(sql, prepared);
    }
    if (prepared.hasRows) return prepared.statement.all(parameters) as never[];
    prepared.statement.run(parameters);
    return [];
  }

  #requireOpen(): void {
    if (this.#closed) throw new AdkError("io", "the store is closed");
  }
}

function failure(error: unknown): Error {
  return /^SQLITE_CONSTRAINT/.test(Object(error).code)
    ? new BrokenConstraint(String(error))
    : asAdkError("io", "the store failed", error);
}

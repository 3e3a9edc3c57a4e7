import { chmodSync, existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { AdkError, asAdkError } from "../../../core/error.js";
import type { Database } from "../database.js";
import { pendingMigrations } from "../migrations.js";
import { BLOCKING_WAIT_MS, Connection, isNotDatabase, patiently } from "./connection.js";
import { SqliteDatabase } from "./database.js";
import { connectDriver } from "./driver.js";
import { upgradeFile } from "./rewrite.js";

const OWNER_ONLY = 0o600;
/** Another process may be upgrading the file, which takes time in proportion to its size. */
const OPENING_PATIENCE_MS = 600_000;

export async function openSqlite(path: string): Promise<Database> {
  let connection: Connection | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // Closing any descriptor of a file drops this process's locks on it, so one that exists is not opened here.
    if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: OWNER_ONLY });
    const file = realpathSync.native(path);
    const opened = await patiently(() => new Connection(file));
    connection = opened;
    await patiently(() => prepare(opened, file), OPENING_PATIENCE_MS);
    return new SqliteDatabase(opened, file);
  } catch (error) {
    connection?.close();
    if (isNotDatabase(error))
      throw new AdkError("config", `${path} is not a SQLite database, so it was left untouched`);
    throw asAdkError("io", `cannot open the store ${path}`, error);
  }
}

/** Nothing is changed before the file is known to be ours, or empty. */
function prepare(connection: Connection, file: string): void {
  const pending = (): string => {
    const tables = connection.run<{ name: string }>(["SELECT name FROM store.sqlite_schema"]).map(({ name }) => name);
    const version = tables.includes("adk_gen_format") && connection.value("SELECT version FROM adk_gen_format");
    return pendingMigrations("sqlite", file, tables, version);
  };
  const isBehind = pending() !== "";
  chmodSync(file, OWNER_ONLY);
  if (isBehind) migrate(file, pending);
  connection.exec("PRAGMA store.journal_mode = WAL; PRAGMA store.secure_delete = ON");
  upgradeFile(connection);
}

/** A migration names no schema, so it runs on a connection whose main file is the store's. */
function migrate(file: string, pending: () => string): void {
  const driver = connectDriver(file, BLOCKING_WAIT_MS);
  try {
    driver.exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE");
    // It is asked again under the lock, since another process may be opening the file too.
    driver.exec(`${pending()} COMMIT`);
  } finally {
    driver.close();
  }
}

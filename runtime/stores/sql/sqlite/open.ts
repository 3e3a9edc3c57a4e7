import { chmodSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { AdkError, asAdkError } from "../../../core/error.js";
import { realPath } from "../../../machine/host-path.js";
import type { Database } from "../database.js";
import { pendingMigrations } from "../migrations.js";
import { BLOCKING_WAIT_MS, Connection, isNotDatabase, patiently } from "./connection.js";
import { SqliteDatabase } from "./database.js";
import { connectDriver } from "./driver.js";
import { needsRewrite, rewrite } from "./upgrade.js";

const OWNER_ONLY = 0o600;
/** Another process may be upgrading the file, which takes time in proportion to its size. */
const OPENING_PATIENCE_MS = 600_000;
/** A smaller file is upgraded in about a second. */
const LARGE_FILE_BYTES = 2 ** 25;

export async function openSqlite(path: string): Promise<Database> {
  let connection: Connection | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // Closing any descriptor of a file drops this process's locks on it, so one that exists is not opened here.
    if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: OWNER_ONLY });
    const file = realPath(path);
    const opened = await patiently(() => new Connection(file));
    connection = opened;
    await announceUpgrade(opened, file);
    await patiently(() => prepare(opened, file), OPENING_PATIENCE_MS);
    return new SqliteDatabase(opened, file);
  } catch (error) {
    connection?.close();
    if (isNotDatabase(error))
      throw new AdkError("config", `${path} is not a SQLite database, so it was left untouched`);
    throw asAdkError("io", `cannot open the store ${path}`, error);
  }
}

/** Throws for a file that is newer or another program's. */
function migrationsOf(connection: Connection, file: string): string {
  const tables = connection.run<{ name: string }>(["SELECT name FROM store.sqlite_schema"]).map(({ name }) => name);
  const version = tables.includes("adk_gen_format") && connection.value("SELECT version FROM adk_gen_format");
  return pendingMigrations("sqlite", file, tables, version);
}

async function announceUpgrade(connection: Connection, file: string): Promise<void> {
  const { size } = statSync(file);
  const isDue = (): boolean => migrationsOf(connection, file) !== "" || needsRewrite(connection);
  if (size < LARGE_FILE_BYTES || !(await patiently(isDue, OPENING_PATIENCE_MS))) return;
  process.emitWarning(
    `upgrading the store ${file} (${Math.round(size / 1e6)} MB), which rewrites it once and can take minutes; ` +
      "other processes cannot write to it meanwhile, and it is safe to stop this one",
  );
  // Node prints a warning on the next tick, and the upgrade blocks the event loop.
  await new Promise(setImmediate);
}

/** Nothing is changed before the file is known to be ours, or empty. */
function prepare(connection: Connection, file: string): void {
  const pending = (): string => migrationsOf(connection, file);
  const isBehind = pending() !== "";
  chmodSync(file, OWNER_ONLY);
  if (isBehind) migrate(file, pending);
  connection.exec("PRAGMA store.journal_mode = WAL; PRAGMA store.secure_delete = ON");
  if (needsRewrite(connection)) rewrite(connection);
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

import type { Store } from "../core/store.js";

/** Opens a SQLite file, and creates or migrates it. Any number of processes on one machine may share it. */
export async function sqliteStore(path: string): Promise<Store> {
  const [{ sqlStore }, { openSqlite }] = await Promise.all([import("./sql/store.js"), import("./sql/sqlite/open.js")]);
  return sqlStore(await openSqlite(path));
}

/** Opens a `postgres://` URL, and creates or migrates its tables. It needs the package `pg`. */
export async function postgresStore(url: string): Promise<Store> {
  const [{ sqlStore }, { openPostgres }] = await Promise.all([import("./sql/store.js"), import("./sql/postgres.js")]);
  return sqlStore(await openPostgres(url));
}

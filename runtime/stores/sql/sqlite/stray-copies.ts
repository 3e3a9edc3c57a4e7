// SQLite overwrites a row that is deleted, but not a copy that it left in a page's unused space when it moved the row
// earlier, nor the start of a word that marks a page of the full-text index. Only rebuilding a table removes those.

import type { Connection } from "./connection.js";

/** A rebuild holds up every writer, so a table of more than 16 MiB is left as it is. */
const MAX_PAGES = 4096;

/** The tables whose b-trees hold what users wrote. Artifacts and chunks are padded, so theirs hold none of it. */
const TABLES = [
  "adk_gen_sessions",
  "adk_gen_events",
  "adk_gen_state",
  "adk_gen_memory",
  "adk_gen_images",
  "adk_gen_image_layers",
];

export const REBUILD_INDEX = "INSERT INTO adk_gen_memory_index (adk_gen_memory_index) VALUES ('rebuild')";

export function hasDeletions(connection: Connection): boolean {
  return connection.value("SELECT deletions FROM adk_gen_format") !== 0;
}

/** Rebuilds the small tables, which takes a bounded time whatever the file's size. */
export function eraseStrayCopies(connection: Connection): void {
  // Emptying the table of sessions must not delete the rows that refer to it.
  connection.exec("PRAGMA foreign_keys = OFF");
  try {
    connection.transaction(() => {
      const small = TABLES.filter((table) => isSmall(connection, table));
      for (const table of small) rebuild(connection, table);
      if (small.includes("adk_gen_memory")) connection.exec(REBUILD_INDEX);
      connection.exec("UPDATE adk_gen_format SET deletions = 0");
    });
  } finally {
    connection.exec("PRAGMA foreign_keys = ON");
  }
  connection.exec("PRAGMA store.wal_checkpoint(TRUNCATE)");
}

function isSmall(connection: Connection, table: string): boolean {
  const pastLimit = `SELECT 1 FROM dbstat('store') WHERE name = $1 LIMIT 1 OFFSET ${MAX_PAGES}`;
  return connection.run([pastLimit, table]).length === 0;
}

/** Emptying a table overwrites all its pages. The rows wait in `main`, which is in memory, and no trigger sees them. */
function rebuild(connection: Connection, table: string): void {
  const triggers = connection.run<{ name: string; sql: string }>([
    "SELECT name, sql FROM store.sqlite_schema WHERE type = 'trigger' AND tbl_name = $1",
    table,
  ]);
  for (const { name } of triggers) connection.exec(`DROP TRIGGER store."${name}"`);
  connection.exec(`
    CREATE TABLE main.kept AS SELECT * FROM store.${table};
    DELETE FROM store.${table};
    INSERT INTO store.${table} SELECT * FROM main.kept;
    DROP TABLE main.kept`);
  for (const { sql } of triggers) connection.exec(sql.replace("CREATE TRIGGER ", "CREATE TRIGGER store."));
}

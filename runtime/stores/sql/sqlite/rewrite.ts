// Rewriting the whole file blocks every writer for a time in proportion to its size, so it is never done while serving.

import { splitWholeImages } from "../whole-images.js";
import type { Connection } from "./connection.js";

const INCREMENTAL_VACUUM = 2;
const DELETIONS = "SELECT deletions FROM adk_gen_format";

/** A file that began in format 1 cannot shrink, and still holds what was deleted from it, until it is rewritten. */
export function upgradeFile(connection: Connection): void {
  // The pragma reports what this connection last read, so the file is read first.
  connection.value(DELETIONS);
  if (connection.value("PRAGMA store.auto_vacuum") === INCREMENTAL_VACUUM) return;
  // A run of the earlier release may still hold a session, and will expect its image whole.
  const split = splitWholeImages("sqlite", "SELECT id FROM adk_gen_sessions WHERE lease IS NULL");
  connection.transaction(() => connection.exec(split.join(";")));
  connection.exec("PRAGMA store.auto_vacuum = INCREMENTAL");
  rewrite(connection);
}

export function hasDeletions(connection: Connection): boolean {
  return connection.value(DELETIONS) !== 0;
}

/**
 * Leaves nothing in the file but its rows. SQLite overwrites a row that is deleted, but not a copy that it left in a
 * page's unused space when it moved the row earlier, nor the start of a word that marks a page of the full-text index.
 */
export function rewrite(connection: Connection): void {
  const deletions = Number(connection.value(DELETIONS));
  connection.exec("INSERT INTO adk_gen_memory_index (adk_gen_memory_index) VALUES ('rebuild'); VACUUM store");
  connection.run(["UPDATE adk_gen_format SET deletions = 0 WHERE deletions = $1", deletions]);
  connection.exec("PRAGMA store.wal_checkpoint(TRUNCATE)");
}

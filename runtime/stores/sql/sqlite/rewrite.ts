// Rewriting the whole file blocks every writer for a time in proportion to its size, so it is never done while serving.

import { chunksOf, DROP_WHOLE_LAYERS, INSERT_CHUNK, WHOLE_LAYERS } from "../whole-images.js";
import type { Connection } from "./connection.js";

const INCREMENTAL_VACUUM = 2;
const DELETIONS = "SELECT deletions FROM adk_gen_format";

/** A file that began in format 1 cannot shrink, and still holds what was deleted from it, until it is rewritten. */
export function upgradeFile(connection: Connection): void {
  // The pragma reports what this connection last read, so the file is read first.
  connection.value(DELETIONS);
  if (connection.value("PRAGMA store.auto_vacuum") === INCREMENTAL_VACUUM) return;
  // A run of the earlier release may still hold a session, and will expect its image whole.
  const sessions = connection.run<{ id: number }>([
    "SELECT DISTINCT id FROM adk_gen_images JOIN adk_gen_sessions ON id = session WHERE generation IS NULL AND lease IS NULL",
  ]);
  for (const { id } of sessions) splitWholeImages(connection, id);
  connection.exec("PRAGMA store.auto_vacuum = INCREMENTAL");
  rewrite(connection);
}

/** The layers are cut here, since SQLite's `substr` would copy a whole one for each of its chunks. */
export function splitWholeImages(connection: Connection, session: number | string): void {
  connection.transaction(() => {
    for (const { key, layer, bytes } of connection.run<{ key: string; layer: number; bytes: Uint8Array }>([
      WHOLE_LAYERS,
      session,
    ])) {
      for (const [position, chunk] of chunksOf(bytes).entries())
        connection.run([`${INSERT_CHUNK} VALUES ($1, $2, $3, 0, $4, $5)`, session, key, layer, position, chunk]);
    }
    for (const sql of DROP_WHOLE_LAYERS) connection.run([sql, session]);
  });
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

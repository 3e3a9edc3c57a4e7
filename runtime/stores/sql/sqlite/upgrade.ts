// A file that began in format 1 cannot shrink, and still holds what was deleted from it, until it is rewritten whole.

import { chunksOf, DROP_WHOLE_LAYERS, INSERT_CHUNK, WHOLE_LAYERS } from "../whole-images.js";
import type { Connection } from "./connection.js";
import { REBUILD_INDEX } from "./stray-copies.js";

const INCREMENTAL_VACUUM = 2;

export function needsRewrite(connection: Connection): boolean {
  // The pragma reports what this connection last read, so the file is read first.
  connection.value("SELECT 1 FROM store.sqlite_schema LIMIT 1");
  return connection.value("PRAGMA store.auto_vacuum") !== INCREMENTAL_VACUUM;
}

/** Each step is a transaction, and the last marks the work as done, so the next opening finishes one that was killed. */
export function rewrite(connection: Connection): void {
  // A run of the earlier release may still hold a session, and will expect its image whole.
  const sessions = connection.run<{ id: number }>([
    "SELECT DISTINCT id FROM adk_gen_images JOIN adk_gen_sessions ON id = session WHERE generation IS NULL AND lease IS NULL",
  ]);
  for (const { id } of sessions) splitWholeImages(connection, id);
  connection.exec(REBUILD_INDEX);
  connection.exec("PRAGMA store.auto_vacuum = INCREMENTAL; VACUUM store; PRAGMA store.wal_checkpoint(TRUNCATE)");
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

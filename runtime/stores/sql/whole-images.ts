import type { Dialect } from "./database.js";

/** The size of every chunk of a layer but its last. It is part of the format. */
export const CHUNK_BYTES = 2 ** 20;
/** An image's head is stored as the layer with this number. */
export const HEAD_LAYER = -1;

/** Each gives a row `piece` for each chunk of `whole.bytes`, whose `value` is the chunk's start. */
const PIECES: Readonly<Record<Dialect, (wholes: string) => string>> = {
  sqlite: (wholes) => `(${wholes}) AS whole CROSS JOIN (
    WITH RECURSIVE starts (value) AS (SELECT 0 UNION ALL SELECT value + ${CHUNK_BYTES} FROM starts WHERE value < 1e9)
    SELECT value FROM starts
  ) AS piece WHERE value = 0 OR value < size`,
  // The concatenation decompresses a value once, where `substr` would do so again for each chunk.
  postgres: (wholes) => `(SELECT session, key, layer, size, bytes || '' AS bytes FROM (${wholes}) AS stored OFFSET 0)
    AS whole, generate_series(0, GREATEST(size - 1, 0), ${CHUNK_BYTES}) AS piece (value)`,
};

/**
 * Format 1 holds an image's head, and each layer, as one value, which may be too large for a driver to read. These
 * statements cut the images of the selected sessions into chunks, inside the database.
 */
export function splitWholeImages(dialect: Dialect, sessions: string): string[] {
  const selected = `session IN (${sessions})`;
  const isWhole = `${selected} AND generation IS NULL`;
  const split = (layer: string, column: string, rows: string): string =>
    `INSERT INTO adk_gen_image_chunks (session, key, layer, generation, position, bytes)
     SELECT session, key, layer, 0, value / ${CHUNK_BYTES}, COALESCE(substr(bytes, value + 1, ${CHUNK_BYTES}), bytes) FROM ${PIECES[
       dialect
     ](`SELECT session, key, ${layer} AS layer, length(${column}) AS size, ${column} AS bytes FROM ${rows}`)}`;
  return [
    split(String(HEAD_LAYER), "head", `adk_gen_images WHERE ${isWhole}`),
    split("position", "bytes", `adk_gen_image_layers WHERE ${selected}`),
    `UPDATE adk_gen_images SET head = '', generation = 0, layer_count = (
       SELECT COUNT(*) FROM adk_gen_image_layers WHERE session = adk_gen_images.session AND key = adk_gen_images.key
     ) WHERE ${isWhole}`,
    `DELETE FROM adk_gen_image_layers WHERE ${selected}`,
  ];
}

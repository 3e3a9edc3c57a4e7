// Format 1 holds an image's head, and each layer, as one value, which may be too large for a driver to read. Each
// database cuts these into chunks of generation 0 in its own way. `$1` is the session's id throughout.

/** The size of every chunk of a layer but its last. It is part of the format. */
export const CHUNK_BYTES = 2 ** 20;

/** An image's head is stored as the layer with this number. */
export const HEAD_LAYER = -1;

export const INSERT_CHUNK = "INSERT INTO adk_gen_image_chunks (session, key, layer, generation, position, bytes)";

export const WHOLE_LAYERS = `
  SELECT key, ${HEAD_LAYER} AS layer, head AS bytes FROM adk_gen_images WHERE session = $1 AND generation IS NULL
  UNION ALL SELECT key, position, bytes FROM adk_gen_image_layers WHERE session = $1`;

/** These follow the chunks, in the same transaction. */
export const DROP_WHOLE_LAYERS: readonly string[] = [
  `UPDATE adk_gen_images SET head = '', generation = 0, layer_count = (
     SELECT COUNT(*) FROM adk_gen_image_layers WHERE session = $1 AND key = adk_gen_images.key
   ) WHERE session = $1 AND generation IS NULL`,
  "DELETE FROM adk_gen_image_layers WHERE session = $1",
];

/** An empty layer has one empty chunk. The chunks are views, not copies. */
export function chunksOf(layer: Uint8Array): Uint8Array[] {
  const length = Math.max(1, Math.ceil(layer.length / CHUNK_BYTES));
  return Array.from({ length }, (_, position) => layer.subarray(position * CHUNK_BYTES, (position + 1) * CHUNK_BYTES));
}

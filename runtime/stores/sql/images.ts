// An image is stored in chunks, so that no step is long. Each save is a generation: it writes its chunks beside the
// old ones, then switches the image's row to them in one statement, and then deletes the chunks that nothing uses.

import type { ImageStore, StoredImage } from "../../core/store.js";
import type { Database } from "./database.js";
import { hashKey } from "./keys.js";
import { heldGuard, type Lease, orTakenOver } from "./lease.js";
import { inSteps, type SizedStatement, writeInSteps } from "./steps.js";
import { CHUNK_BYTES, chunksOf, HEAD_LAYER, INSERT_CHUNK } from "./whole-images.js";

const OF_IMAGE = "WHERE session = $1 AND key = $2";
const CHUNKS = `FROM adk_gen_image_chunks ${OF_IMAGE}`;
const PLACE = "layer, generation, position";
const FIND = `SELECT version, bases, generation, layer_count FROM adk_gen_images ${OF_IMAGE}`;
const SIZES = `SELECT ${PLACE}, length(bytes) AS size ${CHUNKS}`;
/** Lists the chunks of the head, and of the layers from `$3` on. */
const LIST = `${SIZES} AND layer = ${HEAD_LAYER} UNION ALL ${SIZES} AND layer >= $3 ORDER BY ${PLACE}`;
const READ = `SELECT ${PLACE}, bytes ${CHUNKS} AND (${PLACE}) >= ($3, $4, $5) AND (${PLACE}) <= ($6, $7, $8)`;
const ADD = `${INSERT_CHUNK} VALUES ($1, $2, $3, $4, $5, $6)`;
const DELETE = `DELETE ${CHUNKS} AND layer = $3 AND generation = $4 AND position = $5`;
const SWITCH = `
  INSERT INTO adk_gen_images (session, key, version, bases, generation, layer_count, head) VALUES ($1, $2, $3, $4, $5, $6, '')
  ON CONFLICT (session, key) DO UPDATE SET version = $3, bases = $4, generation = $5, layer_count = $6`;

interface ImageRow {
  readonly version: string;
  readonly bases: string;
  /** It is null for an image that format 1 stored whole. */
  readonly generation: number | null;
  readonly layer_count: number;
}

interface Chunk {
  readonly layer: number;
  readonly generation: number;
  readonly position: number;
  readonly size: number;
}

type ImageId = readonly [session: Lease["id"], key: string];

export class SqlImages implements ImageStore {
  readonly #database: Database;
  readonly #lease: Lease;

  constructor(database: Database, lease: Lease) {
    this.#database = database;
    this.#lease = lease;
  }

  async load(name: string, knownVersion: string | undefined): Promise<StoredImage | "known" | undefined> {
    const id: ImageId = [this.#lease.id, hashKey(name)];
    const row = await this.#find(id);
    if (!row || row.version === knownVersion) return row && "known";
    const chunks = await this.#list(id, 0);
    const layers = new Map<number, { generation: number; bytes: Uint8Array }>();
    // A layer's last chunk tells its size. Each layer gets a buffer of its own, which the sandbox takes without a copy.
    for (const { layer, generation, position, size } of lastChunks(chunks, row).values())
      layers.set(layer, { generation, bytes: Buffer.from(new ArrayBuffer(position * CHUNK_BYTES + size)) });
    for await (const step of inSteps(chunks)) {
      const range = [...step.slice(0, 1), ...step.slice(-1)].flatMap(placeOf);
      for (const chunk of await this.#database.read<Chunk & { bytes: Uint8Array }>([READ, ...id, ...range])) {
        const layer = layers.get(chunk.layer);
        if (layer?.generation === chunk.generation) layer.bytes.set(chunk.bytes, chunk.position * CHUNK_BYTES);
      }
    }
    const [head, ...rest] = [...layers.values()].map(({ bytes }) => bytes);
    return head && { version: row.version, bases: JSON.parse(row.bases), head, layers: rest };
  }

  async bytesToLoad(name: string, knownVersion: string | undefined): Promise<number> {
    const id: ImageId = [this.#lease.id, hashKey(name)];
    const row = await this.#find(id);
    if (!row || row.version === knownVersion) return 0;
    return (await this.#list(id, 0)).reduce((total, { size }) => total + size, 0);
  }

  async save(name: string, { version, bases, head, layers }: StoredImage, keptLayers: number): Promise<void> {
    const id: ImageId = [this.#lease.id, hashKey(name)];
    const row = await this.#find(id);
    let chunks = await this.#list(id, keptLayers);
    // A head is written first and deleted last, so a save that was cut short has left a second one.
    if (chunks.some(({ layer, generation }) => layer === HEAD_LAYER && generation !== row?.generation))
      chunks = await this.#list(id, 0);
    const last = lastChunks(chunks, row);
    const isUsed = (chunk: Chunk): boolean => last.get(chunk.layer)?.generation === chunk.generation;
    const abandoned = chunks.filter((chunk) => !isUsed(chunk));
    const replaced = chunks.filter(
      (chunk) => isUsed(chunk) && (chunk.layer === HEAD_LAYER || chunk.layer >= keptLayers),
    );
    const generation = (row?.generation ?? 0) + 1;
    const deletion = (chunk: Chunk): SizedStatement => ({
      statement: [DELETE, ...id, ...placeOf(chunk)],
      size: chunk.size,
    });
    function* statements(): Generator<SizedStatement> {
      // What such a save left must not pass for this generation's.
      yield* abandoned.map(deletion).reverse();
      yield* additions(id, HEAD_LAYER, generation, head);
      // A layer may be read only when it is looked at, so the kept ones are not.
      for (let layer = keptLayers; layer < layers.length; layer++)
        yield* additions(id, layer, generation, layers[layer] as Uint8Array);
      yield { statement: [SWITCH, ...id, version, JSON.stringify(bases), generation, layers.length], size: 0 };
      yield* replaced.map(deletion).reverse();
    }
    await orTakenOver(writeInSteps(this.#database, statements(), heldGuard(this.#database, this.#lease)));
    // Most saves replace only the head, and a turn need not wait for that to be erased.
    if (abandoned.length > 0 || replaced.some(({ layer }) => layer !== HEAD_LAYER)) await this.#database.erase?.();
    else if (replaced.length > 0) this.#database.eraseSoon?.();
  }

  #list(id: ImageId, firstLayer: number): Promise<Chunk[]> {
    return this.#database.read([LIST, ...id, firstLayer]);
  }

  async #find(id: ImageId): Promise<ImageRow | undefined> {
    const [row] = await this.#database.read<ImageRow>([FIND, ...id]);
    if (row?.generation !== null) return row;
    await this.#database.splitWholeImages(this.#lease.id);
    return this.#find(id);
  }
}

/** The last chunk of each layer in use, in order. A layer is that of its newest generation that the row has reached. */
function lastChunks(chunks: readonly Chunk[], row: ImageRow | undefined): Map<number, Chunk> {
  const reached = chunks.filter(
    ({ layer, generation }) => row && layer < row.layer_count && generation <= (row.generation ?? 0),
  );
  return new Map(reached.map((chunk) => [chunk.layer, chunk]));
}

function additions(id: ImageId, layer: number, generation: number, bytes: Uint8Array): SizedStatement[] {
  return chunksOf(bytes).map((chunk, position) => ({
    statement: [ADD, ...id, layer, generation, position, chunk],
    size: chunk.length,
  }));
}

function placeOf({ layer, generation, position }: Chunk): number[] {
  return [layer, generation, position];
}

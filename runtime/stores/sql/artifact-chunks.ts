// A large artifact's data is stored in chunks, so that no step is long. They are written before its row, and deleted after.

import type { Part } from "../../core/content.js";
import type { Database } from "./database.js";
import { ARTIFACT_CHUNKS, deleteInSteps } from "./deletion.js";
import { giveWay, type SizedStatement, writeInSteps } from "./steps.js";

const CHUNK_CHARACTERS = 2 ** 20;
const OF_VERSION = "FROM adk_gen_artifact_chunks WHERE owner = $1 AND key = $2 AND stamp = $3";
const UNUSED = "stamp NOT IN (SELECT stamp FROM adk_gen_artifacts WHERE owner = $1 AND key = $2)";

export type VersionId = readonly [owner: string, key: string, stamp: string];

/** What an artifact's row holds. With `chunks`, its `inlineData` has no `data`. */
export type StoredPart = Part & { readonly chunks?: number };

/** Whether all `$4` of the version's chunks are stored. */
export const HAS_CHUNKS = `(SELECT COUNT(*) ${OF_VERSION}) = $4`;

/** Stores the chunks of a part that needs any, and gives its row. `source` ends each insert's SELECT. */
export async function writeChunks(database: Database, id: VersionId, part: Part, source: string): Promise<StoredPart> {
  if (!part.inlineData || part.inlineData.data.length <= CHUNK_CHARACTERS) return part;
  const { data, ...description } = part.inlineData;
  const chunks = Math.ceil(data.length / CHUNK_CHARACTERS);
  const insert = `INSERT INTO adk_gen_artifact_chunks (owner, key, stamp, position, data) SELECT $1, $2, $3, $4, $5 ${source}`;
  function* statements(): Generator<SizedStatement> {
    for (let position = 0; position < chunks; position++) {
      const chunk = JSON.stringify(data.slice(position * CHUNK_CHARACTERS, (position + 1) * CHUNK_CHARACTERS));
      yield { statement: [insert, ...id, position, chunk], size: chunk.length };
    }
  }
  await writeInSteps(database, statements());
  return { inlineData: description as NonNullable<Part["inlineData"]>, chunks };
}

/** The whole part, or `undefined` if it is deleted meanwhile. */
export async function readChunks(database: Database, id: VersionId, stored: StoredPart): Promise<Part | undefined> {
  const { chunks, inlineData } = stored;
  if (chunks === undefined || !inlineData) return stored;
  let data = "";
  for (let position = 0; position < chunks; position++) {
    await giveWay();
    const [row] = await database.read<{ data: string }>([
      `SELECT data ${OF_VERSION} AND position = $4`,
      ...id,
      position,
    ]);
    if (!row) return undefined;
    data += JSON.parse(row.data);
  }
  return { inlineData: { ...inlineData, data } };
}

/** Deletes the chunks that no row uses: all of an artifact's, or those of the version with this stamp. */
export function deleteChunks(
  database: Database,
  [owner, key, stamp]: readonly [string, string, string?],
): Promise<void> {
  const where = `owner = $1 AND key = $2 AND ${UNUSED}`;
  return stamp === undefined
    ? deleteInSteps(database, { ...ARTIFACT_CHUNKS, where }, [owner, key])
    : deleteInSteps(database, { ...ARTIFACT_CHUNKS, where: `${where} AND stamp = $3` }, [owner, key, stamp]);
}

import type { Database, Statement, Value } from "./database.js";
import { heldGuard, type Lease, orTakenOver } from "./lease.js";
import { giveWay, writeInSteps } from "./steps.js";

const ROWS_PER_READ = 1000;

/** The user of a session that has been deleted, and whose rows have yet to be removed. */
const NOBODY = "deleted";
const DISOWN = `UPDATE adk_gen_sessions SET key = incarnation, user_key = '${NOBODY}', ids = '', lease = NULL, run = NULL WHERE id = $1`;

/** A table's rows that meet a condition. `columns` tell them apart, and `size` is the cost of deleting one, in bytes. */
interface Rows {
  readonly table: string;
  readonly where: string;
  readonly columns: readonly string[];
  readonly size: string;
}

export const ARTIFACTS: Rows = {
  table: "adk_gen_artifacts",
  where: "owner = $1",
  columns: ["key", "version"],
  size: "octet_length(part)",
};
export const ARTIFACT_CHUNKS: Rows = {
  table: "adk_gen_artifact_chunks",
  where: "owner = $1",
  columns: ["key", "stamp", "position"],
  size: "octet_length(data)",
};
/** Taking an entry's words out of the index costs far more than overwriting its bytes. */
export const MEMORY_COST = 256;
const MEMORY: Rows = {
  table: "adk_gen_memory",
  where: "session_key = $1",
  columns: ["id"],
  size: `octet_length(entry) * ${MEMORY_COST}.0`,
};
const EVENTS: Rows = {
  table: "adk_gen_events",
  where: "session = $1",
  columns: ["position"],
  size: "octet_length(event)",
};
const IMAGE_CHUNKS: Rows = {
  table: "adk_gen_image_chunks",
  where: "session = $1",
  columns: ["key", "layer", "generation", "position"],
  size: "length(bytes)",
};

/** Makes the session cease to exist. Its log and images go with it in one step, and stay stored until `purgeDeleted`. */
export async function deleteSession(database: Database, lease: Lease, hash: string): Promise<void> {
  const guard = heldGuard(database, lease);
  for (const rows of [ARTIFACTS, ARTIFACT_CHUNKS, MEMORY])
    await orTakenOver(deleteInSteps(database, rows, [hash], guard));
  await orTakenOver(
    database.write([
      guard,
      // This comes first, since it waits for the saves that found the session still there.
      [DISOWN, lease.id],
      ["DELETE FROM adk_gen_artifacts WHERE owner = $1", hash],
      ["DELETE FROM adk_gen_artifact_chunks WHERE owner = $1", hash],
      ["DELETE FROM adk_gen_memory WHERE session_key = $1", hash],
      ["DELETE FROM adk_gen_state WHERE owner = $1", hash],
      ["DELETE FROM adk_gen_paused_calls WHERE session = $1", lease.id],
    ]),
  );
}

/** Removes and erases the rows of every deleted session, including one whose process died before it had done so. */
export async function purgeDeleted(database: Database): Promise<void> {
  const deleted = await database.read<Pick<Lease, "id">>([
    `SELECT id FROM adk_gen_sessions WHERE user_key = '${NOBODY}'`,
  ]);
  for (const { id } of deleted) {
    for (const rows of [EVENTS, IMAGE_CHUNKS]) await deleteInSteps(database, rows, [id]);
    await database.write([["DELETE FROM adk_gen_sessions WHERE id = $1", id]]);
  }
  if (deleted.length > 0) await database.erase?.();
}

export async function deleteInSteps(
  database: Database,
  { table, where, columns, size }: Rows,
  parameters: readonly Value[],
  ...guards: Statement[]
): Promise<void> {
  const list = `SELECT ${columns}, ${size} AS size FROM ${table} WHERE ${where}
    ORDER BY ${columns.map((column) => `${column} DESC`)} LIMIT ${ROWS_PER_READ}`;
  const matches = columns.map((column, index) => `${column} = $${parameters.length + index + 1}`);
  const remove = `DELETE FROM ${table} WHERE ${[where, ...matches].join(" AND ")}`;
  for (; ; await giveWay()) {
    const rows = await database.read<Record<string, Value>>([list, ...parameters]);
    const statements = rows.map((row) => ({
      statement: [remove, ...parameters, ...columns.map((column) => row[column] ?? null)] as const,
      size: Number(row.size),
    }));
    await writeInSteps(database, statements, ...guards);
    if (rows.length < ROWS_PER_READ) return;
  }
}

import { randomUUID } from "node:crypto";
import type { ArtifactVersion } from "../../core/artifacts.js";
import type { Part } from "../../core/content.js";
import { AdkError } from "../../core/error.js";
import type { ArtifactStore, SessionKey } from "../../core/store.js";
import { compareText } from "../../values/compare-text.js";
import { Locks } from "../locks.js";
import { missingSession } from "../missing-session.js";
import { deleteChunks, HAS_CHUNKS, readChunks, type VersionId, writeChunks } from "./artifact-chunks.js";
import { BrokenConstraint, type Database, FOR_SHARE, type Statement } from "./database.js";
import { ARTIFACTS, deleteInSteps } from "./deletion.js";
import { hashKey, sessionHash, userHash } from "./keys.js";
import { FORMAT_VERSION } from "./migrations.js";

const NAMED = "FROM adk_gen_artifacts WHERE owner = $1 AND key = $2";
const LATEST = `SELECT name, version, stamp FROM adk_gen_artifacts AS own WHERE owner IN ($1, $2)
  AND version = (SELECT MAX(version) FROM adk_gen_artifacts WHERE owner = own.owner AND key = own.key)`;
const ADD = `INSERT INTO adk_gen_artifacts (owner, key, stamp, version, name, part, format)
  SELECT $1, $2, $3, (SELECT COALESCE(MAX(version) + 1, 0) ${NAMED}), $5, $6, ${FORMAT_VERSION}`;
const MAX_VERSION = 2 ** 31 - 1;

export function sqlArtifacts(database: Database): ArtifactStore {
  const place = (key: SessionKey, name: string): [string, string] => [
    name.startsWith("user:") ? userHash(key) : sessionHash(key),
    hashKey(name),
  ];
  /** Selects one row if the owner, `$1`, may have artifacts and the condition holds. */
  const ifOwned = (name: string, condition = "TRUE"): string =>
    name.startsWith("user:")
      ? `WHERE ${condition}`
      : `FROM adk_gen_sessions WHERE key = $1 AND ${condition} ${FOR_SHARE[database.dialect]}`;
  const locks = new Locks();
  const insert = async (statement: Statement): Promise<number | undefined> => {
    for (;;) {
      try {
        const [saved] = await database.write<{ version: number }>([statement]);
        return saved?.version;
      } catch (error) {
        // Another process took that version, so the next one is free to try.
        if (!(error instanceof BrokenConstraint)) throw error;
      }
    }
  };
  const store = async (id: VersionId, name: string, artifact: Part): Promise<number> => {
    const stored = await writeChunks(database, id, artifact, ifOwned(name));
    const sql = `${ADD} ${ifOwned(name, HAS_CHUNKS)} RETURNING version`;
    const version = await insert([sql, ...id, stored.chunks ?? 0, JSON.stringify(name), JSON.stringify(stored)]);
    if (version !== undefined) return version;
    const [owner] = await database.read([`SELECT CAST($1 AS TEXT) ${ifOwned(name)}`, id[0]]);
    throw owner
      ? new AdkError("artifact", `${JSON.stringify(name)} was deleted while it was being saved`)
      : missingSession();
  };
  const removeVersions = async (key: SessionKey, name: string, from: number): Promise<void> => {
    const where = place(key, name);
    await database.write([[`DELETE ${NAMED} AND version >= $3`, ...where, from]]);
    await locks.holding([where.join()], () => deleteChunks(database, where));
    await database.erase?.();
  };
  return {
    async save(key, name, artifact) {
      const where = place(key, name);
      const id: VersionId = [...where, randomUUID()];
      try {
        // This process's saves of one name queue, or all but one would clash in each round.
        return await locks.holding([where.join()], () => store(id, name, artifact));
      } catch (error) {
        // Chunks that cannot be deleted now go with the artifact or its session.
        await deleteChunks(database, id).catch(() => {});
        throw error;
      }
    },
    async load(key, name, version) {
      if (version !== undefined && !fitsColumn(version)) return undefined;
      const [row] = await database.read<{ part: string; stamp: string }>([
        `SELECT part, stamp ${NAMED} AND version BETWEEN $3 AND $4 ORDER BY version DESC LIMIT 1`,
        ...place(key, name),
        version ?? 0,
        version ?? MAX_VERSION,
      ]);
      return row && readChunks(database, [...place(key, name), row.stamp], JSON.parse(row.part));
    },
    async list(key) {
      const rows = await database.read<{ name: string }>([
        "SELECT name FROM adk_gen_artifacts WHERE owner IN ($1, $2) AND version = 0",
        userHash(key),
        sessionHash(key),
      ]);
      return rows.map(({ name }): string => JSON.parse(name)).sort();
    },
    async latest(key) {
      const rows = await database.read<ArtifactVersion>([LATEST, userHash(key), sessionHash(key)]);
      return rows
        .map(({ name, version, stamp }): ArtifactVersion => ({ name: JSON.parse(name), version, stamp }))
        .sort((left, right) => compareText(left.name, right.name));
    },
    async versions(key, name) {
      const rows = await database.read<{ version: number }>([
        `SELECT version ${NAMED} ORDER BY version`,
        ...place(key, name),
      ]);
      return rows.map(({ version }) => version);
    },
    async stampOf(key, name, version) {
      if (!fitsColumn(version)) return undefined;
      const find = `SELECT stamp ${NAMED} AND version = $3`;
      return (await database.read<{ stamp: string }>([find, ...place(key, name), version]))[0]?.stamp;
    },
    async delete(key, name) {
      const where = place(key, name);
      // The newest versions go first, so that a deletion which is cut short leaves the artifact listed.
      await locks.holding([where.join()], () =>
        deleteInSteps(database, { ...ARTIFACTS, where: "owner = $1 AND key = $2", columns: ["version"] }, where),
      );
      // Another process may have added a version between two steps.
      await removeVersions(key, name, 0);
    },
    removeVersions,
  };
}

function fitsColumn(version: number): boolean {
  return Number.isInteger(version) && Math.abs(version) <= MAX_VERSION;
}

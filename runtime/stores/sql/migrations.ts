import { AdkError } from "../../core/error.js";
import { besideFormat1 } from "./beside-format-1.js";
import type { Dialect } from "./database.js";

const TYPES = {
  // AUTOINCREMENT never gives a deleted session's id to another.
  sqlite: { id: "INTEGER PRIMARY KEY AUTOINCREMENT", blob: "BLOB", terms: "TEXT" },
  postgres: { id: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", blob: "BYTEA", terms: "TSVECTOR" },
} as const;

const SESSION = "session BIGINT NOT NULL REFERENCES adk_gen_sessions ON DELETE CASCADE";

const FULL_TEXT: Readonly<Record<Dialect, string>> = {
  sqlite: `
    CREATE VIRTUAL TABLE adk_gen_memory_index USING fts5(terms, content = adk_gen_memory, content_rowid = id, tokenize = ascii);
    CREATE TRIGGER adk_gen_memory_added AFTER INSERT ON adk_gen_memory BEGIN
      INSERT INTO adk_gen_memory_index (rowid, terms) VALUES (new.id, new.terms);
    END;
    CREATE TRIGGER adk_gen_memory_deleted AFTER DELETE ON adk_gen_memory BEGIN
      INSERT INTO adk_gen_memory_index (adk_gen_memory_index, rowid, terms) VALUES ('delete', old.id, old.terms);
    END;`,
  postgres: "CREATE INDEX adk_gen_memory_index ON adk_gen_memory USING gin (terms);",
};

const FORMAT = "format INTEGER NOT NULL DEFAULT 1";

/**
 * SQLite keeps less than a page of a row in its b-tree, and leaves stray copies only of that part. The columns that
 * follow this one lie in overflow pages, which a deletion overwrites whole.
 */
const PADDING = "padding BLOB NOT NULL DEFAULT (zeroblob(4096))";

const STAMP = "stamp TEXT NOT NULL DEFAULT 'first'";

const ARTIFACTS: Readonly<Record<Dialect, string>> = {
  sqlite: `
    ALTER TABLE adk_gen_artifacts RENAME TO adk_gen_artifacts_1;
    CREATE TABLE adk_gen_artifacts (
      owner TEXT NOT NULL, key TEXT NOT NULL, version INTEGER NOT NULL, ${FORMAT}, ${STAMP}, ${PADDING},
      name TEXT NOT NULL, part TEXT NOT NULL, PRIMARY KEY (owner, key, version)
    );
    INSERT INTO adk_gen_artifacts (owner, key, version, name, part) SELECT * FROM adk_gen_artifacts_1;
    DROP TABLE adk_gen_artifacts_1;`,
  postgres: `ALTER TABLE adk_gen_artifacts ADD COLUMN ${FORMAT}, ADD COLUMN ${STAMP};`,
};

const STAMPS: Readonly<Record<Dialect, string>> = {
  // SQLite reads a row from its start, so the stamp must come before a value that may be large.
  sqlite: `
    ALTER TABLE adk_gen_state RENAME TO adk_gen_state_1;
    CREATE TABLE adk_gen_state (owner TEXT NOT NULL, key TEXT NOT NULL, ${STAMP}, entry TEXT NOT NULL, PRIMARY KEY (owner, key));
    INSERT INTO adk_gen_state (owner, key, entry) SELECT owner, key, entry FROM adk_gen_state_1;
    DROP TABLE adk_gen_state_1;`,
  postgres: `ALTER TABLE adk_gen_state ADD COLUMN ${STAMP};`,
};

/** The index forgets a deleted entry's words, and the file counts the sessions deleted since its tables were rebuilt. */
const SQLITE_ERASURE = `
  INSERT INTO adk_gen_memory_index (adk_gen_memory_index, rank) VALUES ('secure-delete', 1);
  ALTER TABLE adk_gen_format ADD COLUMN deletions INTEGER NOT NULL DEFAULT 0;
  CREATE TRIGGER adk_gen_session_deleted AFTER DELETE ON adk_gen_sessions BEGIN
    UPDATE adk_gen_format SET deletions = deletions + 1;
  END;`;

/** Format N is what the first N of these make. One that has been released is never changed. */
const MIGRATIONS: readonly ((dialect: Dialect) => string)[] = [
  (dialect) => {
    const { id, blob, terms } = TYPES[dialect];
    return `
      CREATE TABLE adk_gen_format (version INTEGER NOT NULL);
      INSERT INTO adk_gen_format VALUES (0);
      CREATE TABLE adk_gen_sessions (
        id ${id}, key TEXT NOT NULL UNIQUE, user_key TEXT NOT NULL, ids TEXT NOT NULL,
        incarnation TEXT NOT NULL, lease TEXT, updated DOUBLE PRECISION NOT NULL
      );
      CREATE INDEX adk_gen_sessions_of_user ON adk_gen_sessions (user_key);
      CREATE TABLE adk_gen_events (${SESSION}, position INTEGER NOT NULL, event TEXT NOT NULL, PRIMARY KEY (session, position));
      CREATE TABLE adk_gen_paused_calls (${SESSION}, key TEXT PRIMARY KEY);
      CREATE INDEX adk_gen_paused_calls_of_session ON adk_gen_paused_calls (session);
      CREATE TABLE adk_gen_state (owner TEXT NOT NULL, key TEXT NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (owner, key));
      CREATE TABLE adk_gen_artifacts (
        owner TEXT NOT NULL, key TEXT NOT NULL, version INTEGER NOT NULL, name TEXT NOT NULL, part TEXT NOT NULL,
        PRIMARY KEY (owner, key, version)
      );
      CREATE TABLE adk_gen_memory (id ${id}, user_key TEXT NOT NULL, session_key TEXT NOT NULL, entry TEXT NOT NULL, terms ${terms} NOT NULL);
      CREATE INDEX adk_gen_memory_of_session ON adk_gen_memory (session_key);
      ${FULL_TEXT[dialect]}
      CREATE TABLE adk_gen_images (
        ${SESSION}, key TEXT NOT NULL, version TEXT NOT NULL, bases TEXT NOT NULL, head ${blob} NOT NULL, PRIMARY KEY (session, key)
      );
      CREATE TABLE adk_gen_image_layers (
        ${SESSION}, key TEXT NOT NULL, position INTEGER NOT NULL, bytes ${blob} NOT NULL, PRIMARY KEY (session, key, position)
      );
      CREATE TABLE adk_gen_bases (hash TEXT PRIMARY KEY, used DOUBLE PRECISION NOT NULL, bytes ${blob} NOT NULL);`;
  },
  (dialect) => `
    ALTER TABLE adk_gen_sessions ADD COLUMN epoch TEXT NOT NULL DEFAULT '';
    ALTER TABLE adk_gen_sessions ADD COLUMN ${FORMAT};
    ALTER TABLE adk_gen_memory ADD COLUMN ${FORMAT};
    ALTER TABLE adk_gen_images ADD COLUMN generation INTEGER;
    ALTER TABLE adk_gen_images ADD COLUMN layer_count INTEGER;
    CREATE TABLE adk_gen_image_chunks (
      ${SESSION}, key TEXT NOT NULL, layer INTEGER NOT NULL, generation INTEGER NOT NULL, position INTEGER NOT NULL,
      ${dialect === "sqlite" ? `${PADDING},` : ""} bytes ${TYPES[dialect].blob} NOT NULL,
      PRIMARY KEY (session, key, layer, generation, position)
    );
    CREATE TABLE adk_gen_artifact_chunks (
      owner TEXT NOT NULL, key TEXT NOT NULL, stamp TEXT NOT NULL, position INTEGER NOT NULL,
      ${dialect === "sqlite" ? `${PADDING},` : ""} data TEXT NOT NULL, PRIMARY KEY (owner, key, stamp, position)
    );
    ${STAMPS[dialect]}
    ${ARTIFACTS[dialect]}
    ${besideFormat1(dialect)}
    ${dialect === "sqlite" ? SQLITE_ERASURE : ""}`,
  () => `
    ALTER TABLE adk_gen_sessions ADD COLUMN run TEXT;
    ALTER TABLE adk_gen_sessions ADD COLUMN run_background INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE adk_gen_sessions ADD COLUMN run_queued INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE adk_gen_sessions ADD COLUMN run_cancelled INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX adk_gen_open_runs ON adk_gen_sessions (run_cancelled) WHERE run IS NOT NULL;`,
];

export const FORMAT_VERSION: number = MIGRATIONS.length;

/**
 * The SQL that brings a database up to date, or "" when it is. `tables` are those that must be ours, and `version` is
 * what `adk_gen_format` holds. Throws for a database that is newer or another program's.
 */
export function pendingMigrations(dialect: Dialect, what: string, tables: readonly string[], version: unknown): string {
  if (tables.length > 0 && !(Number.isInteger(version) && Number(version) > 0)) {
    throw new AdkError("config", `${what} holds another program's tables, so it was left untouched`);
  }
  const current = tables.length === 0 ? 0 : Number(version);
  if (current > FORMAT_VERSION) {
    throw new AdkError(
      "config",
      `${what} has format ${current}, from a newer adk-gen than this one (format ${FORMAT_VERSION}); upgrade adk-gen`,
    );
  }
  const steps = MIGRATIONS.slice(current).map((migration) => migration(dialect));
  return steps.length === 0 ? "" : `${steps.join("\n")}\nUPDATE adk_gen_format SET version = ${FORMAT_VERSION};`;
}

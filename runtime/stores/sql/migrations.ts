import { AdkError } from "../../core/error.js";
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

const UPGRADED = "a newer adk-gen has upgraded this store, so this process can start no more turns; upgrade it too";

/**
 * A process of format 1 may still be running. It takes a lease by an INSERT that names no format, which is refused. The
 * runs that it has begun go on, and a state key that they write gets a new stamp.
 */
const BESIDE_FORMAT_1: Readonly<Record<Dialect, string>> = {
  sqlite: `
    CREATE TRIGGER adk_gen_outdated BEFORE INSERT ON adk_gen_sessions WHEN new.format < 2 BEGIN
      SELECT RAISE(ABORT, '${UPGRADED}');
    END;
    CREATE TRIGGER adk_gen_unstamped AFTER UPDATE OF entry ON adk_gen_state WHEN new.stamp = old.stamp BEGIN
      UPDATE adk_gen_state SET stamp = hex(randomblob(16)) WHERE owner = new.owner AND key = new.key;
    END;`,
  postgres: `
    CREATE OR REPLACE FUNCTION adk_gen_outdated() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '${UPGRADED}'; END $$;
    CREATE TRIGGER adk_gen_outdated BEFORE INSERT ON adk_gen_sessions
      FOR EACH ROW WHEN (new.format < 2) EXECUTE FUNCTION adk_gen_outdated();
    CREATE OR REPLACE FUNCTION adk_gen_unstamped() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN new.stamp = gen_random_uuid(); RETURN new; END $$;
    CREATE TRIGGER adk_gen_unstamped BEFORE UPDATE OF entry ON adk_gen_state
      FOR EACH ROW WHEN (new.stamp = old.stamp) EXECUTE FUNCTION adk_gen_unstamped();`,
};

const STAMP = "stamp TEXT NOT NULL DEFAULT 'first'";

const STAMPS: Readonly<Record<Dialect, string>> = {
  // SQLite reads a row from its start, so the stamp must come before a value that may be large.
  sqlite: `
    ALTER TABLE adk_gen_state RENAME TO adk_gen_state_1;
    CREATE TABLE adk_gen_state (owner TEXT NOT NULL, key TEXT NOT NULL, ${STAMP}, entry TEXT NOT NULL, PRIMARY KEY (owner, key));
    INSERT INTO adk_gen_state (owner, key, entry) SELECT owner, key, entry FROM adk_gen_state_1;
    DROP TABLE adk_gen_state_1;`,
  postgres: `ALTER TABLE adk_gen_state ADD COLUMN ${STAMP};`,
};

/** The index forgets a deleted entry's words, and the file counts the deletions since it was last rewritten. */
const SQLITE_ERASURE = `
  INSERT INTO adk_gen_memory_index (adk_gen_memory_index, rank) VALUES ('secure-delete', 1);
  ALTER TABLE adk_gen_format ADD COLUMN deletions INTEGER NOT NULL DEFAULT 0;
  CREATE TRIGGER adk_gen_session_deleted AFTER DELETE ON adk_gen_sessions BEGIN
    UPDATE adk_gen_format SET deletions = deletions + 1;
  END;
  CREATE TRIGGER adk_gen_artifact_deleted AFTER DELETE ON adk_gen_artifacts BEGIN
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
    ALTER TABLE adk_gen_sessions ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE adk_gen_images ADD COLUMN generation INTEGER;
    ALTER TABLE adk_gen_images ADD COLUMN layer_count INTEGER;
    CREATE TABLE adk_gen_image_chunks (
      ${SESSION}, key TEXT NOT NULL, layer INTEGER NOT NULL, generation INTEGER NOT NULL, position INTEGER NOT NULL,
      bytes ${TYPES[dialect].blob} NOT NULL, PRIMARY KEY (session, key, layer, generation, position)
    );
    ${STAMPS[dialect]}
    ${BESIDE_FORMAT_1[dialect]}
    ${dialect === "sqlite" ? SQLITE_ERASURE : ""}`,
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

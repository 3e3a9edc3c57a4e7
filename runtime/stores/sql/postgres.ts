import { constants } from "node:buffer";
import { randomBytes } from "node:crypto";
import type pg from "pg";
import { AdkError, asAdkError, messageOf } from "../../core/error.js";
import { importPg } from "../../machine/optional-peer.js";
import { BrokenConstraint, type Database, type Statement, type Value } from "./database.js";
import { hashKey } from "./keys.js";
import { pendingMigrations } from "./migrations.js";
import { CHUNK_BYTES, DROP_WHOLE_LAYERS, INSERT_CHUNK, WHOLE_LAYERS } from "./whole-images.js";

declare module "pg" {
  // The driver has these, and its types lack them.
  interface Client {
    ref(): void;
    unref(): void;
  }
}

/** Any number that other programs are unlikely to lock. */
const MIGRATION_LOCK = "7017843901234567";
const CONNECT_TIMEOUT_MS = 30_000;
const DEFAULT_CONNECTION_LIMIT = "11";

/** Under a stricter default, a statement that waited for a lock fails, or misses what the holder wrote. */
const READ_COMMITTED = "SET default_transaction_isolation = 'read committed'";

/** The server drops the connection, and so the presence, about 25 seconds after a host has vanished. */
const WATCH_CONNECTION = `SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
  ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'), ('idle_session_timeout', '0')
) AS settings (name, wanted) USING (name)`;

/** The concatenation decompresses a layer once, where `substr` alone would do so again for each chunk. */
const SPLIT = `${INSERT_CHUNK} SELECT $1::bigint, key, layer, 0, start / ${CHUNK_BYTES}, substr(bytes, start + 1, ${CHUNK_BYTES})
  FROM (SELECT key, layer, bytes || '' AS bytes FROM (${WHOLE_LAYERS}) AS stored OFFSET 0) AS whole,
  generate_series(0, GREATEST(length(bytes) - 1, 0), ${CHUNK_BYTES}) AS start`;

export async function openPostgres(url: string): Promise<Database> {
  const database = new PostgresDatabase(await importPg(), url);
  try {
    await database.migrate();
    return database;
  } catch (error) {
    await database.close();
    throw asAdkError("io", "cannot open the PostgreSQL store", firstOf(error));
  }
}

class PostgresDatabase implements Database {
  readonly dialect = "postgres";
  readonly #driver: typeof pg;
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;
  readonly #names = new Map<string, string>();
  #presence: Promise<{ name: string; client: pg.Client }> | undefined;

  readonly fullText: Database["fullText"] = {
    termsFrom: (parameter) => `array_to_tsvector(string_to_array(${parameter}, ' '))`,
    search: (userKey, terms, limit) => [
      "SELECT entry FROM adk_gen_memory WHERE terms @@ $1::tsquery AND user_key = $2 ORDER BY ts_rank(terms, $1::tsquery) DESC, id DESC LIMIT $3",
      terms.map((term) => `'${term}'`).join(" | "),
      userKey,
      limit,
    ],
  };

  constructor(driver: typeof pg, url: string) {
    this.#driver = driver;
    this.#config = {
      connectionString: url,
      keepAlive: true,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      fallback_application_name: "adk-gen",
    };
    this.#pool = new driver.Pool({
      ...this.#config,
      // The presence has a connection of its own.
      max: connectionLimitIn(url) - 1,
      allowExitOnIdle: true,
      verify: (client, done) => client.query(READ_COMMITTED, done),
    });
    // A connection that breaks is dropped, and its query, if it has one, reports the failure.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  migrate(): Promise<void> {
    return this.#transaction(async (client) => {
      await client.query("SELECT pg_advisory_xact_lock($1)", [MIGRATION_LOCK]);
      const found = await client.query(
        "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND starts_with(tablename, 'adk_gen_')",
      );
      const tables = found.rows.map(({ tablename }): string => tablename);
      const version =
        tables.includes("adk_gen_format") && (await client.query("SELECT * FROM adk_gen_format")).rows[0]?.version;
      await client.query(pendingMigrations("postgres", "the database", tables, version));
    });
  }

  read<Row>(statement: Statement): Promise<Row[]> {
    return this.write([statement]);
  }

  async write<Row>(statements: readonly Statement[]): Promise<Row[]> {
    for (const statement of statements) statement.forEach(requireReadable);
    const runAll = async (on: pg.Pool | pg.PoolClient): Promise<Row[]> => {
      let rows: Row[] = [];
      for (const [text, ...values] of statements)
        rows = (await on.query({ name: this.#nameOf(text), text, values })).rows;
      return rows;
    };
    try {
      return await (statements.length === 1 ? runAll(this.#pool) : this.#transaction(runAll));
    } catch (error) {
      // Class 23 is a broken constraint.
      throw /^23/.test(Object(error).code) ? new BrokenConstraint(String(error)) : storeFailure(error);
    }
  }

  async splitWholeImages(session: number | string): Promise<void> {
    await this.write([SPLIT, ...DROP_WHOLE_LAYERS].map((sql) => [sql, session]));
  }

  /** An advisory lock on a connection of its own. When that is lost, so is every lease in its name. */
  async presence(): Promise<string> {
    this.#presence ??= this.#appear();
    return (await this.#presence).name;
  }

  async isPresent(presence: string): Promise<boolean> {
    const [row] = await this.read<{ free: boolean }>(["SELECT pg_try_advisory_xact_lock_shared($1) AS free", presence]);
    return !row?.free;
  }

  async close(): Promise<void> {
    const { client } = (await this.#presence?.catch(() => undefined)) ?? {};
    client?.ref();
    await Promise.all([client?.end(), this.#pool.end()]);
  }

  async #appear(): Promise<{ name: string; client: pg.Client }> {
    const name = String(randomBytes(8).readBigInt64BE());
    const client = new this.#driver.Client(this.#config);
    let lost = false;
    const forget = (): void => {
      if (!lost) this.#presence = undefined;
      lost = true;
    };
    client.on("error", forget).on("end", forget);
    try {
      await client.connect();
      await client.query(WATCH_CONNECTION);
      await client.query("SELECT pg_advisory_lock($1)", [name]);
      client.unref();
      return { name, client };
    } catch (error) {
      forget();
      void client.end();
      throw storeFailure(error);
    }
  }

  async #transaction<T>(work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect();
    try {
      await client.query("BEGIN");
      const result = await work(client);
      await client.query("COMMIT");
      client.release();
      return result;
    } catch (error) {
      // A connection that cannot roll back is dropped, which has the same effect.
      await client.query("ROLLBACK").then(
        () => client.release(),
        () => client.release(true),
      );
      throw error;
    }
  }

  /** A named statement is planned once for each connection. */
  #nameOf(text: string): string {
    const name = this.#names.get(text) ?? hashKey(text);
    this.#names.set(text, name);
    return name;
  }
}

/** The driver takes some URLs that `URL` refuses, such as one with a user and no host. */
function connectionLimitIn(url: string): number {
  const limit = new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]).get("connection_limit") ?? DEFAULT_CONNECTION_LIMIT;
  if (/^\d+$/.test(limit) && Number(limit) >= 2) return Number(limit);
  throw new AdkError("config", `connection_limit must be a whole number of at least 2, not ${JSON.stringify(limit)}`);
}

/** The driver makes a string of each value that it reads, where nothing can catch a failure, which ends the process. */
function requireReadable(value: Value): void {
  const limit = constants.MAX_STRING_LENGTH;
  // A UTF-16 unit takes at most three bytes, so a shorter text need not be measured.
  if (typeof value === "string" && value.length > limit / 3 && Buffer.byteLength(value) > limit)
    throw new AdkError("io", `the store cannot hold a text of more than ${limit} bytes`);
}

/** An error with no SQLSTATE is the connection's, and these classes say that the server cannot work just now. */
function storeFailure(error: unknown): AdkError {
  const cause = firstOf(error);
  const { severity, code } = Object(cause);
  const isPassing = severity === undefined || /^(08|53|57|58|25006)/.test(code);
  return new AdkError("io", `the store failed: ${messageOf(cause)}`, {
    cause,
    code: isPassing ? "unavailable" : undefined,
  });
}

/** A refused connection to a name with several addresses is an error with no message of its own. */
function firstOf(error: unknown): unknown {
  return error instanceof AggregateError ? error.errors[0] : error;
}

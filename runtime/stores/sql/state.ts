import { randomUUID } from "node:crypto";
import type { Json, JsonObject } from "../../core/json.js";
import { scopeOf } from "../../core/state.js";
import type { SessionKey, UserKey } from "../../core/store.js";
import type { Database, Statement } from "./database.js";
import { appHash, hashKey, sessionHash, userHash } from "./keys.js";

/** Each write gives a row a new stamp. This one stands for a key that has no row. */
const ABSENT = "";

const UPSERT = "INSERT INTO adk_gen_state (owner, key, stamp, entry) VALUES ($1, $2, $3, $4) ON CONFLICT (owner, key)";
const SET = `${UPSERT} DO UPDATE SET stamp = $3, entry = excluded.entry`;
/** Locks a key, even one with no row. Any other stamp than the expected one gives NULL, which breaks a constraint. */
const EXPECT = `${UPSERT} DO UPDATE SET stamp = CASE WHEN adk_gen_state.stamp = $3 THEN $3 END`;
const DROP = "DELETE FROM adk_gen_state WHERE owner = $1 AND key = $2";
const DROP_PLACEHOLDER = `${DROP} AND stamp = '${ABSENT}'`;
const SHARED = "FROM adk_gen_state WHERE owner IN ($1, $2)";

const OWNERS = { app: appHash, user: userHash, session: sessionHash, temp: sessionHash };

interface StateRow {
  readonly key: string;
  readonly stamp: string;
  readonly entry: string;
}

/** The stamps of state keys, by their names. */
export type Stamps = ReadonlyMap<string, string>;

export async function readSharedState(database: Database, user: UserKey): Promise<JsonObject> {
  return valuesOf(await readSharedRows(database, user));
}

/**
 * The state rows as one open session reads and writes them. Its own keys follow from its log, and are kept in rows too
 * so that a list of sessions reads no log.
 */
export class SessionState {
  readonly #database: Database;
  readonly #key: SessionKey;
  /** The stamp of each row when this session last read or wrote it, by the row's key. */
  readonly #seen = new Map<string, string>();

  constructor(database: Database, key: SessionKey) {
    this.#database = database;
    this.#key = key;
  }

  async readShared(): Promise<JsonObject> {
    return this.#see(await readSharedRows(this.#database, this.#key));
  }

  async readSharedChanges(): Promise<JsonObject> {
    const stamps = await this.#database.read<Omit<StateRow, "entry">>([
      `SELECT key, stamp ${SHARED}`,
      appHash(this.#key),
      userHash(this.#key),
    ]);
    const changed = stamps.filter(({ key, stamp }) => this.#seen.get(key) !== stamp);
    return this.#see(await this.#readRows(changed.map(({ key }) => key)));
  }

  /** The stored values of these shared keys, and the stamps that a write may expect them to have still. */
  async readStamped(names: readonly string[]): Promise<{ values: JsonObject; stamps: Stamps }> {
    const rows = await this.#readRows(names.map((name) => hashKey(name)));
    const stamps = new Map(rows.map(({ key, stamp }) => [key, stamp]));
    return {
      values: valuesOf(rows),
      stamps: new Map(names.map((name) => [name, stamps.get(hashKey(name)) ?? ABSENT])),
    };
  }

  /** The statements that store a delta, and what to call once they are committed. `undefined` removes a key. */
  plan(
    delta: ReadonlyMap<string, Json | undefined>,
    expected: Stamps,
  ): { statements: Statement[]; onCommitted(): void } {
    const stamp = randomUUID();
    const statements: Statement[] = [];
    // The keys are locked in one order, so that two sessions which write the same ones cannot deadlock.
    for (const name of [...new Set([...delta.keys(), ...expected.keys()])].sort()) {
      const place = this.placeOf(name);
      const wanted = expected.get(name);
      if (wanted !== undefined) statements.push([EXPECT, ...place, wanted, ""]);
      const value = delta.get(name);
      if (value !== undefined) statements.push([SET, ...place, stamp, JSON.stringify([name, value])]);
      else statements.push([delta.has(name) ? DROP : DROP_PLACEHOLDER, ...place]);
    }
    const onCommitted = (): void => {
      for (const name of delta.keys()) this.#seen.set(hashKey(name), stamp);
    };
    return { statements, onCommitted };
  }

  placeOf(name: string): [owner: string, key: string] {
    return [OWNERS[scopeOf(name)](this.#key), hashKey(name)];
  }

  async #readRows(keys: readonly string[]): Promise<StateRow[]> {
    const read = (key: string): Promise<StateRow[]> =>
      this.#database.read([
        `SELECT key, stamp, entry ${SHARED} AND key = $3`,
        appHash(this.#key),
        userHash(this.#key),
        key,
      ]);
    return (await Promise.all(keys.map(read))).flat();
  }

  #see(rows: readonly StateRow[]): JsonObject {
    for (const { key, stamp } of rows) this.#seen.set(key, stamp);
    return valuesOf(rows);
  }
}

function readSharedRows(database: Database, user: UserKey): Promise<StateRow[]> {
  return database.read([`SELECT key, stamp, entry ${SHARED}`, appHash(user), userHash(user)]);
}

function valuesOf(rows: readonly StateRow[]): JsonObject {
  return Object.fromEntries(rows.map(({ entry }) => JSON.parse(entry)));
}

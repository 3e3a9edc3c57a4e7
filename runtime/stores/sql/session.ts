import { AdkError } from "../../core/error.js";
import type { Event } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import { scopeOf } from "../../core/state.js";
import type { ImageStore, OpenSession, SessionKey, StoredImage, StoredSession, UserKey } from "../../core/store.js";
import { bytesOf, Conflict, type Database, hashKey, type Statement } from "./database.js";
import { appHash, sessionHash, userHash } from "./keys.js";
import type { Lease } from "./lease.js";

/** The session's id while the lease stands, and otherwise NULL, which breaks a constraint. */
const HELD = "(SELECT id FROM adk_gen_sessions WHERE id = $1 AND lease = $2)";

const APPEND = `INSERT INTO adk_gen_events (session, position, event) VALUES (${HELD}, $3, $4)`;
/** A session's own keys follow from its log. They are kept here too, so that a list of sessions reads no log. */
const SET_STATE = `INSERT INTO adk_gen_state (owner, key, entry) VALUES ($1, $2, $3)
  ON CONFLICT (owner, key) DO UPDATE SET entry = excluded.entry`;
const PAUSE = "INSERT INTO adk_gen_paused_calls (session, key) VALUES ($1, $2) ON CONFLICT DO NOTHING";
const SAVE_IMAGE = `INSERT INTO adk_gen_images (session, key, version, bases, head) VALUES (${HELD}, $3, $4, $5, $6)
  ON CONFLICT (session, key) DO UPDATE SET version = excluded.version, bases = excluded.bases, head = excluded.head`;

const OWNERS = { app: appHash, user: userHash, session: sessionHash, temp: sessionHash };

export async function readEvents(database: Database, id: Lease["id"], known: number): Promise<Event[]> {
  const rows = await database.read<{ event: string }>([
    "SELECT event FROM adk_gen_events WHERE session = $1 AND position >= $2 ORDER BY position",
    id,
    known,
  ]);
  return rows.map(({ event }) => JSON.parse(event));
}

export async function readSharedState(database: Database, user: UserKey): Promise<JsonObject> {
  const rows = await database.read<{ entry: string }>([
    "SELECT entry FROM adk_gen_state WHERE owner IN ($1, $2)",
    appHash(user),
    userHash(user),
  ]);
  return Object.fromEntries(rows.map(({ entry }) => JSON.parse(entry)));
}

export class SqlSession implements OpenSession {
  readonly incarnation: string;
  readonly isNew: boolean;
  readonly images: ImageStore;
  readonly #database: Database;
  readonly #key: SessionKey;
  readonly #lease: Lease;
  readonly #release: (updated: number | null) => Promise<void>;
  /** How many events are stored, once that is known. */
  #revision: number | undefined;
  #updated: number | null = null;

  constructor(
    database: Database,
    key: SessionKey,
    lease: Lease,

    release: (updated: number | null) => Promise<void>,
  ) {
    this.incarnation = lease.incarnation;
    this.isNew = lease.isNew;
    this.images = { load: this.#loadImage.bind(this), save: this.#saveImage.bind(this) };
    this.#database = database;
    this.#key = key;
    this.#lease = lease;
    this.#release = release;
  }

  async read(known: number): Promise<StoredSession> {
    const [events, sharedState] = await Promise.all([
      readEvents(this.#database, this.#lease.id, known),
      readSharedState(this.#database, this.#key),
    ]);
    this.#revision = known + events.length;
    return { events, sharedState };
  }

  async append(events: readonly Event[]): Promise<void> {
    const { id, token } = this.#lease;
    const first = this.#revision ?? (await this.#countEvents());
    const state = new Map(events.flatMap(({ actions }) => Object.entries(actions.stateDelta)));
    const pausedCalls = events.flatMap(({ actions }) => Object.keys(actions.requestedToolConfirmations ?? {}));
    await this.#write([
      ...events.map((event, index): Statement => [APPEND, id, token, first + index, JSON.stringify(event)]),
      // In one order, so that two sessions which write the same keys cannot deadlock.
      ...[...state.keys()]
        .sort()
        .map(
          (name): Statement => [
            SET_STATE,
            OWNERS[scopeOf(name)](this.#key),
            hashKey(name),
            JSON.stringify([name, state.get(name)]),
          ],
        ),
      ...pausedCalls.map((callId): Statement => [PAUSE, id, pausedCallHash(this.#key, callId)]),
    ]);
    this.#revision = first + events.length;
    this.#updated = events.at(-1)?.timestamp ?? this.#updated;
  }

  async #loadImage(name: string, knownVersion: string | undefined): Promise<StoredImage | "known" | undefined> {
    const read = <Row>(sql: string): Promise<Row[]> => this.#database.read<Row>([sql, this.#lease.id, hashKey(name)]);
    const [found] = await read<{ version: string; bases: string }>(
      "SELECT version, bases FROM adk_gen_images WHERE session = $1 AND key = $2",
    );
    if (!found || found.version === knownVersion) return found && "known";
    const parts = await read<{ bytes: Uint8Array }>(`
      SELECT head AS bytes, -1 AS position FROM adk_gen_images WHERE session = $1 AND key = $2
      UNION ALL SELECT bytes, position FROM adk_gen_image_layers WHERE session = $1 AND key = $2 ORDER BY position`);
    const [head, ...layers] = parts.map(({ bytes }) => bytesOf(bytes));
    return head && { version: found.version, bases: JSON.parse(found.bases), head, layers };
  }

  #saveImage(name: string, { version, bases, head, layers }: StoredImage, keptLayers: number): Promise<void> {
    const { id, token } = this.#lease;
    const key = hashKey(name);
    return this.#write([
      [SAVE_IMAGE, id, token, key, version, JSON.stringify(bases), head],
      ["DELETE FROM adk_gen_image_layers WHERE session = $1 AND key = $2 AND position >= $3", id, key, keptLayers],
      ...layers
        .slice(keptLayers)
        .map(
          (bytes, index): Statement => [
            "INSERT INTO adk_gen_image_layers (session, key, position, bytes) VALUES ($1, $2, $3, $4)",
            id,
            key,
            keptLayers + index,
            bytes,
          ],
        ),
    ]);
  }

  delete(): Promise<void> {
    const hash = sessionHash(this.#key);
    return this.#write([
      ["DELETE FROM adk_gen_artifacts WHERE owner = $1", hash],
      ["DELETE FROM adk_gen_state WHERE owner = $1", hash],
      ["DELETE FROM adk_gen_memory WHERE session_key = $1", hash],
      ["DELETE FROM adk_gen_sessions WHERE id = $1", this.#lease.id],
    ]);
  }

  release(): Promise<void> {
    return this.#release(this.#updated);
  }

  async #countEvents(): Promise<number> {
    const [row] = await this.#database.read<{ last: number | null }>([
      "SELECT MAX(position) AS last FROM adk_gen_events WHERE session = $1",
      this.#lease.id,
    ]);
    return (row?.last ?? -1) + 1;
  }

  async #write(statements: readonly Statement[]): Promise<void> {
    await this.#database.write(statements).catch((error: unknown) => {
      throw error instanceof Conflict
        ? new AdkError("io", "another process has taken over this session, so this run has stopped", { cause: error })
        : error;
    });
  }
}

export function pausedCallHash(user: UserKey, callId: string): string {
  return hashKey(userHash(user), callId);
}

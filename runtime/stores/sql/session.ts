import type { Event } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import type { ImageStore, OpenSession, SessionKey, StoredImage, StoredSession, UserKey } from "../../core/store.js";
import { takenOver } from "../claims.js";
import { Locks } from "../locks.js";
import { BrokenConstraint, bytesOf, type Database, hashKey, type Statement } from "./database.js";
import { sessionHash, userHash } from "./keys.js";
import type { Lease } from "./lease.js";
import { SessionState, type Stamps } from "./state.js";

/** The session's id while the lease stands, and otherwise NULL, which breaks a constraint. */
const HELD = "(SELECT id FROM adk_gen_sessions WHERE id = $1 AND lease = $2)";

const APPEND = `INSERT INTO adk_gen_events (session, position, event) VALUES (${HELD}, $3, $4)`;
const PAUSE = "INSERT INTO adk_gen_paused_calls (session, key) VALUES ($1, $2) ON CONFLICT DO NOTHING";
const SAVE_IMAGE = `INSERT INTO adk_gen_images (session, key, version, bases, head) VALUES (${HELD}, $3, $4, $5, $6)
  ON CONFLICT (session, key) DO UPDATE SET version = excluded.version, bases = excluded.bases, head = excluded.head`;

export async function readEvents(database: Database, id: Lease["id"], known: number): Promise<Event[]> {
  const rows = await database.read<{ event: string }>([
    "SELECT event FROM adk_gen_events WHERE session = $1 AND position >= $2 ORDER BY position",
    id,
    known,
  ]);
  return rows.map(({ event }) => JSON.parse(event));
}

export class SqlSession implements OpenSession {
  readonly incarnation: string;
  readonly isNew: boolean;
  readonly images: ImageStore;
  readonly #database: Database;
  readonly #key: SessionKey;
  readonly #lease: Lease;
  readonly #state: SessionState;
  /** This process's sessions queue for a shared key, or all but one would clash in each round. */
  readonly #stateLocks: Locks;
  readonly #order = new Locks();
  /** How many events are stored, once that is known. */
  #revision: number | undefined;
  #updated: number | null = null;

  constructor(database: Database, key: SessionKey, lease: Lease, stateLocks: Locks) {
    this.incarnation = lease.incarnation;
    this.isNew = lease.isNew;
    this.images = { load: this.#loadImage.bind(this), save: this.#saveImage.bind(this) };
    this.#database = database;
    this.#key = key;
    this.#lease = lease;
    this.#state = new SessionState(database, key);
    this.#stateLocks = stateLocks;
  }

  async read(known: number): Promise<StoredSession> {
    const [events, sharedState] = await Promise.all([
      readEvents(this.#database, this.#lease.id, known),
      this.#state.readShared(),
    ]);
    this.#revision = known + events.length;
    return { events, sharedState };
  }

  append(events: readonly Event[]): Promise<void> {
    return this.#inOrder(async () => {
      if (!(await this.#commit(events, new Map()))) throw takenOver();
    });
  }

  readSharedChanges(): Promise<JsonObject> {
    return this.#inOrder(() => this.#state.readSharedChanges());
  }

  appendShared(keys: readonly string[], settle: (stored: JsonObject) => Event): Promise<Event> {
    const places = keys.map((name) => this.#state.placeOf(name).join());
    const append = async (): Promise<Event> => {
      // A round fails only because another writer's succeeded, so some process always gets on.
      for (;;) {
        const { values, stamps } = await this.#state.readStamped(keys);
        const event = settle(values);
        if (await this.#commit([event], stamps)) return event;
        if (!(await this.#isHeld())) throw takenOver();
      }
    };
    return this.#inOrder(() => this.#stateLocks.holding(places, append));
  }

  /** Resolves to false, and stores nothing, if the lease is lost or a key lacks its expected stamp. */
  async #commit(events: readonly Event[], expected: Stamps): Promise<boolean> {
    const { id, token } = this.#lease;
    const first = this.#revision ?? (await this.#countEvents());
    const delta = new Map(events.flatMap(({ actions }) => Object.entries(actions.stateDelta)));
    const state = this.#state.plan(delta, expected);
    const pausedCalls = events.flatMap(({ actions }) => Object.keys(actions.requestedToolConfirmations ?? {}));
    try {
      await this.#database.write([
        ...events.map((event, index): Statement => [APPEND, id, token, first + index, JSON.stringify(event)]),
        ...state.statements,
        ...pausedCalls.map((callId): Statement => [PAUSE, id, pausedCallHash(this.#key, callId)]),
      ]);
    } catch (error) {
      if (error instanceof BrokenConstraint) return false;
      throw error;
    }
    state.onCommitted();
    this.#revision = first + events.length;
    this.#updated = events.at(-1)?.timestamp ?? this.#updated;
    return true;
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

  async delete(): Promise<void> {
    const hash = sessionHash(this.#key);
    await this.#write([
      ["DELETE FROM adk_gen_artifacts WHERE owner = $1", hash],
      ["DELETE FROM adk_gen_state WHERE owner = $1", hash],
      ["DELETE FROM adk_gen_memory WHERE session_key = $1", hash],
      ["DELETE FROM adk_gen_sessions WHERE id = $1", this.#lease.id],
    ]);
    this.#lease.evictWaiters();
  }

  release(): Promise<void> {
    return this.#lease.release(this.#updated);
  }

  /** Runs this session's appends and reads of changes one at a time, since each builds on what the last one saw. */
  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    return this.#order.holding([this.#lease.token], work);
  }

  async #isHeld(): Promise<boolean> {
    const { id, token } = this.#lease;
    const [row] = await this.#database.read<{ id: unknown }>([`SELECT ${HELD} AS id`, id, token]);
    return row?.id !== null;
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
      throw error instanceof BrokenConstraint ? takenOver(error) : error;
    });
  }
}

export function pausedCallHash(user: UserKey, callId: string): string {
  return hashKey(userHash(user), callId);
}

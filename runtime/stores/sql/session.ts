import type { Event } from "../../core/event.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { ImageStore, OpenSession, SessionKey, StoredSession } from "../../core/store.js";
import { takenOver } from "../claims.js";
import { Locks } from "../locks.js";
import { BrokenConstraint, type Database, type Statement } from "./database.js";
import { deleteSession, purgeDeleted } from "./deletion.js";
import { countEvents, readEvents } from "./events.js";
import { SqlImages } from "./images.js";
import { pausedCallHash, sessionHash } from "./keys.js";
import { HELD, type Lease } from "./lease.js";
import { runStatements } from "./runs.js";
import { SessionState, type Stamps } from "./state.js";

/** Once the lease is lost the session is NULL, which breaks a constraint. */
const APPEND = `INSERT INTO adk_gen_events (session, position, event) VALUES ((${HELD}), $3, $4)`;
const PAUSE = "INSERT INTO adk_gen_paused_calls (session, key) VALUES ($1, $2) ON CONFLICT DO NOTHING";

export class SqlSession implements OpenSession {
  readonly incarnation: string;
  readonly isNew: boolean;
  readonly images: ImageStore;
  readonly #database: Database;
  readonly #key: SessionKey;
  readonly #lease: Lease;
  readonly #state: SessionState;
  /** All of this process's sessions share these. */
  readonly #locks: Locks;
  readonly #order = new Locks();
  /** How many events are stored, once that is known. */
  #revision: number | undefined;
  #updated: number | null = null;

  constructor(database: Database, key: SessionKey, lease: Lease, locks: Locks) {
    this.incarnation = lease.incarnation;
    this.isNew = lease.isNew;
    this.images = new SqlImages(database, lease);
    this.#database = database;
    this.#key = key;
    this.#lease = lease;
    this.#state = new SessionState(database, key);
    this.#locks = locks;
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
    // This process's sessions queue for a key, or all but one would clash in each round.
    return this.#inOrder(() => this.#locks.holding(places, append));
  }

  /** Resolves to false, and stores nothing, if the lease is lost or a key lacks its expected stamp. */
  async #commit(events: readonly Event[], expected: Stamps): Promise<boolean> {
    const { id, token } = this.#lease;
    const first = this.#revision ?? (await countEvents(this.#database, id));
    const delta = new Map<string, Json | undefined>();
    for (const { actions } of events) {
      for (const [name, value] of Object.entries(actions.stateDelta)) delta.set(name, value ?? null);
      for (const name of actions.removedState ?? []) delta.set(name, undefined);
    }
    const state = this.#state.plan(delta, expected);
    const pausedCalls = events.flatMap(({ actions }) => Object.keys(actions.requestedToolConfirmations ?? {}));
    try {
      await this.#database.write([
        ...events.map((event, index): Statement => [APPEND, id, token, first + index, JSON.stringify(event)]),
        ...state.statements,
        ...runStatements(id, events),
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

  async delete(): Promise<void> {
    await deleteSession(this.#database, this.#lease, sessionHash(this.#key));
    this.#lease.evictWaiters();
    await this.#locks.holding(["purge"], () => purgeDeleted(this.#database));
  }

  release(): Promise<void> {
    return this.#lease.release(this.#updated);
  }

  /** Runs this session's appends and reads of changes one at a time, since each builds on what the last one saw. */
  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    return this.#order.holding([this.#lease.token], work);
  }

  async #isHeld(): Promise<boolean> {
    return (await this.#database.read([HELD, this.#lease.id, this.#lease.token])).length > 0;
  }
}

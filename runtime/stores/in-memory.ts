import { randomUUID } from "node:crypto";
import type { Part } from "../core/content.js";
import type { Event } from "../core/event.js";
import type { Json, JsonObject } from "../core/json.js";
import { scopeOf } from "../core/state.js";
import {
  type ArtifactStore,
  type Memory,
  type MemoryEntry,
  type OpenRun,
  type OpenSession,
  openRunAfter,
  type RunStore,
  type SessionKey,
  type SessionSummary,
  type Store,
  type StoredImage,
  type StoredSession,
  sessionKeyText,
  type UserKey,
} from "../core/store.js";
import { compareText } from "../values/compare-text.js";
import { Claim, ClaimQueues, takenOver } from "./claims.js";
import { missingSession } from "./missing-session.js";
import { MAX_QUERY_WORDS, wordsOf } from "./words.js";

/** Each write makes a new entry, so a reader can tell by identity whether a key was written. */
type StateEntry = readonly [name: string, value: Json];

interface StampedPart {
  readonly part: Part;
  readonly stamp: string;
}

interface AppData {
  readonly state: Map<string, StateEntry>;
  readonly users: Map<string, UserData>;
}

interface UserData {
  readonly state: Map<string, StateEntry>;
  readonly sessions: Map<string, SessionData>;
  readonly artifacts: Map<string, StampedPart[]>;
  /** By session, so that deleting one costs nothing for the others. */
  readonly memory: Map<string, { entry: MemoryEntry; order: number; words?: ReadonlySet<string> }[]>;
}

interface SessionData {
  readonly incarnation: string;
  readonly createdAt: number;
  readonly events: Event[];
  readonly state: Map<string, StateEntry>;
  readonly pausedCalls: Set<string>;
  readonly images: Map<string, StoredImage>;
  readonly artifacts: Map<string, StampedPart[]>;
}

/** Keeps everything in this process, until it ends. */
export class InMemoryStore implements Store {
  readonly #apps = new Map<string, AppData>();
  readonly #queues = new ClaimQueues();
  /** By the text of the session's key. */
  readonly #openRuns = new Map<string, OpenRun>();
  #remembered = 0;

  readonly runs: RunStore = {
    find: async (key) => this.#openRuns.get(sessionKeyText(key)),
    ofUser: async (user) =>
      this.#runsWhere(({ appName, userId }) => appName === user.appName && userId === user.userId),
    unattended: async (appName, withQueued) =>
      this.#runsWhere(
        (run) =>
          run.appName === appName && (withQueued || !run.isQueued) && !this.#queues.bySession.has(sessionKeyText(run)),
      ),
    cancel: async (key) => {
      const run = this.#openRuns.get(sessionKeyText(key));
      if (run?.runId === key.runId) this.#openRuns.set(sessionKeyText(key), { ...run, isCancelled: true });
    },
    cancelled: async () => this.#runsWhere(({ isCancelled }) => isCancelled),
    readEvents: async (key, known) => this.#existing(key)?.events.slice(known) ?? [],
  };

  async openSession(
    key: SessionKey,
    signal: AbortSignal,
    options?: Parameters<Store["openSession"]>[2],
  ): Promise<OpenSession> {
    const keyText = sessionKeyText(key);
    const claim = new Claim(options?.onEvicted);
    await this.#queues.wait(keyText, claim, signal, options?.evict);
    const app = this.#app(key);
    const user = this.#user(key);
    const isNew = !user.sessions.has(key.sessionId);
    const session = this.#session(key);
    const { incarnation, events, images } = session;
    const owners = { app, user, session, temp: session };
    const seen = new Map<string, StateEntry>();
    const requireHeld = (): void => {
      if (!claim.isHeld) throw takenOver();
    };
    const see = (entries: readonly StateEntry[]): JsonObject => {
      for (const entry of entries) seen.set(entry[0], entry);
      return Object.fromEntries(entries);
    };
    const append = async (added: readonly Event[]): Promise<void> => {
      requireHeld();
      for (const event of added) {
        events.push(event);
        const { stateDelta, removedState = [], requestedToolConfirmations } = event.actions;
        for (const name of Object.keys(stateDelta)) {
          const entry: StateEntry = [name, stateDelta[name] ?? null];
          owners[scopeOf(name)].state.set(name, entry);
          seen.set(name, entry);
        }
        for (const name of removedState) session.state.delete(name);
        for (const id in requestedToolConfirmations) session.pausedCalls.add(id);
        const run = openRunAfter(event);
        if (run) this.#openRuns.set(keyText, { ...key, ...run, isCancelled: false });
        else if (run === null) this.#openRuns.delete(keyText);
      }
    };
    return {
      incarnation,
      isNew,
      read: async (known) => ({ events: events.slice(known), sharedState: see(this.#sharedEntries(key)) }),
      append,
      readSharedChanges: async () => see(this.#sharedEntries(key).filter((entry) => seen.get(entry[0]) !== entry)),
      appendShared: async (names, settle) => {
        const stored = names.map((name) => owners[scopeOf(name)].state.get(name));
        const event = settle(Object.fromEntries(stored.filter((entry) => entry !== undefined)));
        await append([event]);
        return event;
      },
      images: {
        load: async (name, known) => {
          const image = images.get(name);
          return image && image.version === known ? "known" : image;
        },
        bytesToLoad: async () => 0,
        save: async (name, image) => {
          requireHeld();
          images.set(name, image);
        },
        drop: (name) => void images.delete(name),
      },
      delete: async () => {
        requireHeld();
        user.sessions.delete(key.sessionId);
        user.memory.delete(key.sessionId);
        this.#openRuns.delete(keyText);
        this.#queues.evict(keyText, claim);
      },
      release: async () => claim.release(),
    };
  }

  async readSession(key: SessionKey): Promise<StoredSession | undefined> {
    const session = this.#existing(key);
    return session && this.#read(key, [...session.events]);
  }

  async hasSession(key: SessionKey): Promise<boolean> {
    return this.#existing(key) !== undefined;
  }

  async listSessions({ appName, userId }: UserKey, only?: string): Promise<SessionSummary[]> {
    const user = this.#apps.get(appName)?.users.get(userId);
    if (!user) return [];
    const { sharedState } = this.#read({ appName, userId }, []);
    const summaries = (only === undefined ? [...user.sessions.keys()] : [only]).flatMap((sessionId) => {
      const session = user.sessions.get(sessionId);
      if (!session) return [];
      const lastUpdateTime = session.events.at(-1)?.timestamp ?? session.createdAt;
      return { sessionId, lastUpdateTime, state: { ...sharedState, ...Object.fromEntries(session.state.values()) } };
    });
    return summaries.sort((a, b) => b.lastUpdateTime - a.lastUpdateTime);
  }

  /** There is nothing to free. */
  async close(): Promise<void> {}

  async findPausedCall(user: UserKey, callId: string): Promise<string | undefined> {
    return [...this.#user(user).sessions].find(([, { pausedCalls }]) => pausedCalls.has(callId))?.[0];
  }

  readonly artifacts: ArtifactStore = {
    save: async (key, name, artifact) => {
      const owner = name.startsWith("user:") ? this.#user(key) : this.#existing(key);
      if (!owner) throw missingSession();
      return entryOf(owner.artifacts, name, (): StampedPart[] => []).push({ part: artifact, stamp: randomUUID() }) - 1;
    },
    load: async (key, name, version) => {
      const versions = this.#shelf(key, name)?.get(name) ?? [];
      return structuredClone(versions[version ?? versions.length - 1]?.part);
    },
    list: async (key) => [...this.#user(key).artifacts.keys(), ...(this.#shelf(key, "")?.keys() ?? [])].sort(),
    latest: async (key) =>
      [...this.#user(key).artifacts, ...(this.#shelf(key, "") ?? [])]
        .map(([name, versions]) => ({ name, version: versions.length - 1, stamp: versions.at(-1)?.stamp ?? "" }))
        .sort((left, right) => compareText(left.name, right.name)),
    versions: async (key, name) => [...(this.#shelf(key, name)?.get(name) ?? []).keys()],
    stampOf: async (key, name, version) => this.#shelf(key, name)?.get(name)?.[version]?.stamp,
    delete: async (key, name) => void this.#shelf(key, name)?.delete(name),
    removeVersions: async (key, name, from) => {
      const shelf = this.#shelf(key, name);
      if (from === 0) shelf?.delete(name);
      else shelf?.get(name)?.splice(from);
    },
  };

  readonly memory: Memory = {
    add: async (user, entries) => {
      const { memory, sessions } = this.#user(user);
      if (!entries.every(({ sessionId }) => sessions.has(sessionId))) throw missingSession();
      for (const entry of entries)
        entryOf(memory, entry.sessionId, () => []).push({ entry, order: this.#remembered++ });
    },
    remove: async (user, entries) => {
      const { memory } = this.#user(user);
      const removed = new Set(entries.map((entry) => JSON.stringify(entry)));
      const times = new Set(entries.map(({ timestamp }) => timestamp));
      const isRemoved = (entry: MemoryEntry): boolean =>
        times.has(entry.timestamp) && removed.has(JSON.stringify(entry));
      for (const sessionId of new Set(entries.map((entry) => entry.sessionId)))
        memory.set(sessionId, memory.get(sessionId)?.filter(({ entry }) => !isRemoved(entry)) ?? []);
    },
    search: async (user, query, limit) => {
      const wanted = wordsOf(query).slice(0, MAX_QUERY_WORDS);
      const scored = [...this.#user(user).memory.values()].flat().map((item) => {
        item.words ??= new Set(wordsOf(item.entry.text));
        return { entry: item.entry, order: item.order, score: wanted.filter((word) => item.words?.has(word)).length };
      });
      return scored
        .filter(({ score }) => score > 0)
        .sort((a, b) => b.score - a.score || b.order - a.order)
        .slice(0, limit)
        .map(({ entry }) => entry);
    },
  };

  #read(key: UserKey, events: readonly Event[]): StoredSession {
    return { events, sharedState: Object.fromEntries(this.#sharedEntries(key)) };
  }

  #sharedEntries(key: UserKey): StateEntry[] {
    return [...this.#app(key).state.values(), ...this.#user(key).state.values()];
  }

  #runsWhere(fits: (run: OpenRun) => boolean): OpenRun[] {
    return [...this.#openRuns.values()].filter(fits);
  }

  #existing({ appName, userId, sessionId }: SessionKey): SessionData | undefined {
    return this.#apps.get(appName)?.users.get(userId)?.sessions.get(sessionId);
  }

  #shelf(key: SessionKey, name: string): Map<string, StampedPart[]> | undefined {
    const user = this.#user(key);
    return (name.startsWith("user:") ? user : user.sessions.get(key.sessionId))?.artifacts;
  }

  #app({ appName }: UserKey): AppData {
    return entryOf(this.#apps, appName, () => ({ state: new Map(), users: new Map() }));
  }

  #user(key: UserKey): UserData {
    return entryOf(this.#app(key).users, key.userId, () => ({
      state: new Map(),
      sessions: new Map(),
      artifacts: new Map(),
      memory: new Map(),
    }));
  }

  #session(key: SessionKey): SessionData {
    return entryOf(this.#user(key).sessions, key.sessionId, () => ({
      incarnation: randomUUID(),
      createdAt: Date.now() / 1000,
      events: [],
      state: new Map(),
      pausedCalls: new Set(),
      images: new Map(),
      artifacts: new Map(),
    }));
  }
}

function entryOf<T>(map: Map<string, T>, key: string, create: () => T): T {
  const found = map.get(key);
  if (found !== undefined) return found;
  const created = create();
  map.set(key, created);
  return created;
}

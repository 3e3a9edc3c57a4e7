import { randomUUID } from "node:crypto";
import type { Part } from "../core/content.js";
import type { Event } from "../core/event.js";
import type { Json } from "../core/json.js";
import { scopeOf } from "../core/state.js";
import {
  type ArtifactStore,
  type Memory,
  type MemoryEntry,
  type OpenSession,
  type SessionKey,
  type SessionSummary,
  type Store,
  type StoredImage,
  type StoredSession,
  sessionKeyText,
  type UserKey,
} from "../core/store.js";
import { SessionLocks } from "./session-locks.js";
import { MAX_QUERY_WORDS, wordsOf } from "./words.js";

interface AppData {
  readonly state: Map<string, Json>;
  readonly users: Map<string, UserData>;
}

interface UserData {
  readonly state: Map<string, Json>;
  readonly sessions: Map<string, SessionData>;
  readonly artifacts: Map<string, Part[]>;
  memory: { entry: MemoryEntry; words?: ReadonlySet<string> }[];
  /** The session of each call that has paused. */
  readonly pausedCalls: Map<string, string>;
}

interface SessionData {
  readonly incarnation: string;
  readonly createdAt: number;
  readonly events: Event[];
  readonly images: Map<string, StoredImage>;
  readonly artifacts: Map<string, Part[]>;
}

/** Keeps everything in this process, until it ends. */
export class InMemoryStore implements Store {
  readonly #apps = new Map<string, AppData>();
  readonly #locks = new SessionLocks();

  async openSession(key: SessionKey, signal: AbortSignal): Promise<OpenSession> {
    const release = await this.#locks.acquire(sessionKeyText(key), signal);
    const app = this.#app(key);
    const user = this.#user(key);
    const isNew = !user.sessions.has(key.sessionId);
    const { incarnation, events, images } = this.#session(key);
    return {
      incarnation,
      isNew,
      read: async (known) => this.#read(key, events.slice(known)),
      append: async (event) => {
        events.push(event);
        const { stateDelta, requestedToolConfirmations } = event.actions;
        for (const name of Object.keys(stateDelta)) {
          const scope = scopeOf(name);
          if (scope !== "session") (scope === "app" ? app : user).state.set(name, stateDelta[name] ?? null);
        }
        for (const id in requestedToolConfirmations) user.pausedCalls.set(id, key.sessionId);
      },
      loadImage: async (name, known) => {
        const image = images.get(name);
        return image && image.version === known ? "known" : image;
      },
      saveImage: async (name, image) => void images.set(name, image),
      delete: async () => {
        user.sessions.delete(key.sessionId);
        user.memory = user.memory.filter(({ entry }) => entry.sessionId !== key.sessionId);
        for (const [id, sessionId] of user.pausedCalls) if (sessionId === key.sessionId) user.pausedCalls.delete(id);
      },
      release: async () => release(),
    };
  }

  async readSession(key: SessionKey): Promise<StoredSession | undefined> {
    const session = this.#existing(key);
    return session && this.#read(key, [...session.events]);
  }

  async hasSession(key: SessionKey): Promise<boolean> {
    return this.#existing(key) !== undefined;
  }

  async listSessions({ appName, userId }: UserKey): Promise<SessionSummary[]> {
    const sessions = [...(this.#apps.get(appName)?.users.get(userId)?.sessions ?? [])];
    const summaries = sessions.map(([sessionId, { events, createdAt }]) => ({
      sessionId,
      lastUpdateTime: events.at(-1)?.timestamp ?? createdAt,
    }));
    return summaries.sort((a, b) => b.lastUpdateTime - a.lastUpdateTime);
  }

  dropImage(key: SessionKey, name: string): void {
    this.#existing(key)?.images.delete(name);
  }

  /** There is nothing to free. */
  async close(): Promise<void> {}

  async findPausedCall(user: UserKey, callId: string): Promise<string | undefined> {
    return this.#user(user).pausedCalls.get(callId);
  }

  readonly artifacts: ArtifactStore = {
    save: async (key, name, artifact) => {
      const owner = name.startsWith("user:") ? this.#user(key) : this.#session(key);
      return entryOf(owner.artifacts, name, (): Part[] => []).push(artifact) - 1;
    },
    load: async (key, name, version) => {
      const versions = this.#shelf(key, name)?.get(name) ?? [];
      return structuredClone(versions[version ?? versions.length - 1]);
    },
    list: async (key) => [...this.#user(key).artifacts.keys(), ...(this.#shelf(key, "")?.keys() ?? [])].sort(),
    versions: async (key, name) => [...(this.#shelf(key, name)?.get(name) ?? []).keys()],
    delete: async (key, name) => void this.#shelf(key, name)?.delete(name),
  };

  readonly memory: Memory = {
    add: async (user, entries) => {
      for (const entry of entries) this.#user(user).memory.push({ entry });
    },
    search: async (user, query, limit) => {
      const wanted = wordsOf(query).slice(0, MAX_QUERY_WORDS);
      const scored = this.#user(user).memory.map((item) => {
        item.words ??= new Set(wordsOf(item.entry.text));
        return { entry: item.entry, score: wanted.filter((word) => item.words?.has(word)).length };
      });
      const newestFirst = scored.filter(({ score }) => score > 0).reverse();
      return newestFirst
        .sort((a, b) => b.score - a.score)
        .slice(0, limit)
        .map(({ entry }) => entry);
    },
  };

  #read(key: UserKey, events: readonly Event[]): StoredSession {
    return { events, sharedState: Object.fromEntries([...this.#app(key).state, ...this.#user(key).state]) };
  }

  #existing({ appName, userId, sessionId }: SessionKey): SessionData | undefined {
    return this.#apps.get(appName)?.users.get(userId)?.sessions.get(sessionId);
  }

  #shelf(key: SessionKey, name: string): Map<string, Part[]> | undefined {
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
      memory: [],
      pausedCalls: new Map(),
    }));
  }

  #session(key: SessionKey): SessionData {
    return entryOf(this.#user(key).sessions, key.sessionId, () => ({
      incarnation: randomUUID(),
      createdAt: Date.now() / 1000,
      events: [],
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

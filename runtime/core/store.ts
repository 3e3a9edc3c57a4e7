import type { ArtifactVersion } from "./artifacts.js";
import type { Part } from "./content.js";
import type { Event } from "./event.js";
import type { JsonObject } from "./json.js";
import type { RunKey } from "./run.js";

export interface UserKey {
  readonly appName: string;
  readonly userId: string;
}

export interface SessionKey extends UserKey {
  readonly sessionId: string;
}

/** A string that no other key shares, whatever the ids contain. */
export function sessionKeyText({ appName, userId, sessionId }: SessionKey): string {
  return JSON.stringify([appName, userId, sessionId]);
}

export interface StoredSession {
  readonly events: readonly Event[];
  /** The `user:` and `app:` keys, which are stored apart from the log and outlive it. */
  readonly sharedState: JsonObject;
}

export interface SessionSummary {
  readonly sessionId: string;
  /** The time of its last event, or else of its creation, in seconds since the epoch. */
  readonly lastUpdateTime: number;
  /** Its own keys, and the `user:` and `app:` ones. */
  readonly state: JsonObject;
}

/** A REPL's memory between turns. The store does not look inside it. */
export interface StoredImage {
  /** Differs with each save. */
  readonly version: string;
  /** The hashes of the bases that it needs, which the store keeps for as long as the image. */
  readonly bases: readonly string[];
  readonly head: Uint8Array;
  /** Later saves mostly add to these, and only the added ones are written. */
  readonly layers: readonly Uint8Array[];
}

/** What images are differences from, by hash. */
export interface BaseStore {
  /** Calls `bytes` only if the store lacks the base. */
  keep(hash: string, bytes: () => Promise<Uint8Array>): Promise<void>;
  load(hash: string): Promise<Uint8Array | undefined>;
}

/** One session's images, by the name of their sandbox. */
export interface ImageStore {
  /** The image, or `"known"` when that is still the version that the caller holds. */
  load(name: string, knownVersion: string | undefined): Promise<StoredImage | "known" | undefined>;
  /** The bytes that `load` would bring into memory. */
  bytesToLoad(name: string, knownVersion: string | undefined): Promise<number>;
  /** The first `keptLayers` of its layers are those of the stored image. */
  save(name: string, image: StoredImage, keptLayers: number): Promise<void>;
  /** Set by a store that holds images in this process's memory, so that they can be bounded. It works after `release`. */
  drop?(name: string): void;
}

/** A session that one run holds alone, until `release`. */
export interface OpenSession {
  /** Differs between a session and a later one of the same id, so that a cached log is never taken for the other's. */
  readonly incarnation: string;
  /** Whether opening it created it. */
  readonly isNew: boolean;
  /** The events after the first `known`. */
  read(known: number): Promise<StoredSession>;
  /** Commits all of the events or none, together with the keys of their `stateDelta` and `removedState`. */
  append(events: readonly Event[]): Promise<void>;
  /** The `user:` and `app:` keys that another session has changed since this one last read or wrote them. */
  readSharedChanges(): Promise<JsonObject>;
  /**
   * Gives `settle` the stored values of these `user:` and `app:` keys, and commits the event that it returns. If any of
   * them was written in between, nothing is committed and `settle` is called again. Resolves to the committed event.
   */
  appendShared(keys: readonly string[], settle: (stored: JsonObject) => Event): Promise<Event>;
  readonly images: ImageStore;
  /** Deletes the session, with its images, its memory and its own artifacts. It must still be released. */
  delete(): Promise<void>;
  release(): Promise<void>;
}

/** Versions count from 0. A name that starts with `user:` belongs to the user, and not to the session. */
export interface ArtifactStore {
  /** Rejects if the artifact would belong to a session that does not exist. */
  save(key: SessionKey, name: string, artifact: Part): Promise<number>;
  /** The latest version by default. */
  load(key: SessionKey, name: string, version?: number): Promise<Part | undefined>;
  list(key: SessionKey): Promise<string[]>;
  /** Each artifact's latest version, in the order of `list`. It reads no contents. */
  latest(key: SessionKey): Promise<ArtifactVersion[]>;
  versions(key: SessionKey, name: string): Promise<number[]>;
  /** Nothing means that there is no such version. In a store without it, a version is known by its number alone. */
  stampOf?(key: SessionKey, name: string, version: number): Promise<string | undefined>;
  delete(key: SessionKey, name: string): Promise<void>;
  /** Removes the versions from `from` on, all at once. A store without it cannot rewind. */
  removeVersions?(key: SessionKey, name: string, from: number): Promise<void>;
}

export interface MemoryEntry {
  readonly sessionId: string;
  readonly author: string;
  readonly text: string;
  /** Seconds since the epoch. */
  readonly timestamp: number;
}

export interface Memory {
  /** Rejects, and adds nothing, if an entry's session does not exist. */
  add(user: UserKey, entries: readonly MemoryEntry[]): Promise<void>;
  /** Removes the entries that equal one of these. A store without it cannot rewind. */
  remove?(user: UserKey, entries: readonly MemoryEntry[]): Promise<void>;
  /** That user's entries that share a word with the query, best first. */
  search(user: UserKey, query: string, limit: number): Promise<MemoryEntry[]>;
}

/** A durable run that has begun, and has neither paused nor ended. A session has at most one. */
export interface OpenRun extends RunKey {
  readonly isBackground: boolean;
  readonly isQueued: boolean;
  readonly isCancelled: boolean;
}

/** The open runs. `append` keeps them, in the same commit, as `openRunAfter` says. */
export interface RunStore {
  find(key: SessionKey): Promise<OpenRun | undefined>;
  ofUser(user: UserKey): Promise<OpenRun[]>;
  /** Those whose session no living process holds. Queued ones, of which there may be many, are left out unless asked for. */
  unattended(appName: string, withQueued: boolean): Promise<OpenRun[]>;
  /** Sets `isCancelled`, if the run is open. */
  cancel(key: RunKey): Promise<void>;
  cancelled(): Promise<OpenRun[]>;
  /** A session's events after the first `known`, without holding it. One that does not exist has none. */
  readEvents(key: SessionKey, known: number): Promise<readonly Event[]>;
}

/** What an event makes its session's open run: this one, `null` for none, or `undefined` for no change. */
export function openRunAfter({
  invocationId,
  actions,
}: Event): Pick<OpenRun, "runId" | "isBackground" | "isQueued"> | null | undefined {
  const start = actions.run?.start;
  if (start) return { runId: invocationId, isBackground: start.isBackground, isQueued: start.isQueued };
  return actions.run?.end || actions.rewindBeforeInvocationId !== undefined ? null : undefined;
}

export interface Store {
  /** The real path of its file, if it is one. No sandbox may mount a folder that holds it. */
  readonly file?: string | undefined;
  /**
   * Waits until no other run holds the session, and creates it on first use. A caller that means to delete it passes
   * `evict`. That calls the `onEvicted` of its holder and of all who wait for it, in any process, and a holder that has
   * not released it after five seconds can write no more.
   */
  openSession(
    key: SessionKey,
    signal: AbortSignal,
    options?: { onEvicted?: () => void; evict?: boolean },
  ): Promise<OpenSession>;
  readSession(key: SessionKey): Promise<StoredSession | undefined>;
  hasSession(key: SessionKey): Promise<boolean>;
  /** The most recently used first. With `sessionId`, that session alone. Reads no events. */
  listSessions(user: UserKey, sessionId?: string): Promise<SessionSummary[]>;
  /** The id of the user's session in which this call paused. */
  findPausedCall(user: UserKey, callId: string): Promise<string | undefined>;
  readonly artifacts: ArtifactStore;
  readonly memory: Memory;
  /** A store without it has no durable runs. */
  readonly runs?: RunStore | undefined;
  /** Absent from a store that ends with the process, whose images need no base but the running one. */
  readonly bases?: BaseStore | undefined;
  close(): Promise<void>;
}

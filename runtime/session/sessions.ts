import { randomUUID } from "node:crypto";
import type { Agent } from "../core/agent.js";
import type { Session } from "../core/context.js";
import { AdkError, refusal, refusing } from "../core/error.js";
import { type Event, USER } from "../core/event.js";
import type { JsonObject } from "../core/json.js";
import type { ReadonlyState, StateSchema } from "../core/state.js";
import type { SessionKey, SessionSummary, Store } from "../core/store.js";
import { type SessionNotice, sessionDeleted } from "../machine/channels.js";
import { fitsInUrl, URL_NAME_RULE } from "../values/names.js";
import { createEvent, emptyActions } from "./new-event.js";
import { SessionLog } from "./session-log.js";
import { LiveState } from "./state/live-state.js";
import { StateView } from "./state/state-view.js";

export interface SessionAddress {
  readonly userId: string;
  readonly sessionId: string;
}

const NEVER: AbortSignal = new AbortController().signal;

export function keyOf(appName: string, { userId, sessionId }: SessionAddress): SessionKey {
  if (typeof userId !== "string" || typeof sessionId !== "string" || userId === "" || sessionId === "") {
    throw new AdkError("config", "userId and sessionId must be strings that are not empty");
  }
  return { appName, userId, sessionId };
}

/** Refuses to create a user or a session that no URL could name. One that exists still works. */
export async function checkIds(key: SessionKey, store: Store): Promise<void> {
  const isUserFit = fitsInUrl(key.userId) || (await store.listSessions(key)).length > 0;
  if (isUserFit && (fitsInUrl(key.sessionId) || (await store.hasSession(key)))) return;
  throw refusal(new AdkError("config", `a user's or a session's id must be ${URL_NAME_RULE}`));
}

/** One app's sessions, outside any turn. Each change but a deletion waits for a turn that is under way. */
export class Sessions<S> {
  readonly #appName: string;
  readonly #store: Store;
  readonly #schema: StateSchema | undefined;
  readonly #agents: ReadonlyMap<string, Agent>;

  constructor(appName: string, store: Store, schema: StateSchema | undefined, agents: ReadonlyMap<string, Agent>) {
    this.#appName = appName;
    this.#store = store;
    this.#schema = schema;
    this.#agents = agents;
  }

  async get(address: SessionAddress): Promise<Session<S> | undefined> {
    const key = keyOf(this.#appName, address);
    const stored = await this.#store.readSession(key);
    if (!stored) return undefined;
    const log = new SessionLog().with(stored.events);
    const state: ReadonlyState<unknown> = new StateView(new LiveState(this.#schema, log.state, stored.sharedState));
    return {
      id: key.sessionId,
      appName: key.appName,
      userId: key.userId,
      state: state as ReadonlyState<S>,
      events: log.stored,
    };
  }

  has(address: SessionAddress): Promise<boolean> {
    return this.#store.hasSession(keyOf(this.#appName, address));
  }

  /** The most recently used first. */
  async list(userId: string): Promise<SessionSummary[]> {
    const summaries = await this.#store.listSessions({ appName: this.#appName, userId });
    return summaries.map((summary) => ({ ...summary, state: this.#withDefaults(summary.state) }));
  }

  /** A session's state, without reading its events. One that does not exist has the defaults. */
  async state(address: SessionAddress): Promise<JsonObject> {
    const key = keyOf(this.#appName, address);
    const [summary] = await this.#store.listSessions(key, key.sessionId);
    return this.#withDefaults(summary?.state ?? {});
  }

  /** Resolves to false, and changes nothing, when the session exists. `events` are stored as they are, so they must be trusted. */
  async create(address: SessionAddress, state: Partial<S> = {}, events: readonly Event[] = []): Promise<boolean> {
    if (await this.has(address)) return false;
    return this.#append(address, [...this.#stateEvents(state), ...events], true);
  }

  async setState(address: SessionAddress, state: Partial<S>, signal?: AbortSignal): Promise<void> {
    await this.#append(address, this.#stateEvents(state), false, signal);
  }

  /**
   * Goes back to before this run, by a new event, so that the next turn is as if it and the later runs had not happened.
   * What `setState` has set stands.
   */
  async rewind(address: SessionAddress, invocationId: string, signal: AbortSignal = NEVER): Promise<void> {
    const key = keyOf(this.#appName, address);
    const missing = refusal(
      new AdkError("session", `there is no session with the id ${JSON.stringify(key.sessionId)}`),
    );
    if (!(await this.has(address))) throw missing;
    const { finishRewind, planRewind } = await import("./rewind/rewind.js");
    const session = await this.#store.openSession(key, signal);
    try {
      if (session.isNew) {
        // It was deleted meanwhile, and opening it has made it again.
        await session.delete();
        throw missing;
      }
      const setting = { key, store: this.#store, session, schema: this.#schema, agents: this.#agents };
      const log = new SessionLog().with((await session.read(0)).events);
      if (log.unfinishedRewind) await finishRewind(setting, log);
      const rewind = await planRewind(setting, log, invocationId, randomUUID());
      await rewind.commit();
      await finishRewind(setting, rewind.log);
    } finally {
      await session.release();
    }
  }

  /**
   * Cancels its runs, and deletes its events, Python variables, mount subfolders, memory and artifacts. `user:` and
   * `app:` data stay.
   */
  async delete(address: SessionAddress, signal: AbortSignal = NEVER): Promise<void> {
    const key = keyOf(this.#appName, address);
    const session = await this.#store.openSession(key, signal, { evict: true });
    try {
      // The record goes last, so that a deletion which fails can be tried again.
      for (const agent of this.#agents.values()) await agent.forgetSession?.(key);
      await session.delete();
      sessionDeleted.publish({ store: this.#store, key } satisfies SessionNotice);
    } finally {
      await session.release();
    }
  }

  async #append(
    address: SessionAddress,
    events: readonly Event[],
    onlyIfNew: boolean,
    signal = NEVER,
  ): Promise<boolean> {
    const key = keyOf(this.#appName, address);
    await checkIds(key, this.#store);
    const session = await this.#store.openSession(key, signal);
    try {
      if (onlyIfNew && !session.isNew) return false;
      if (events.length > 0) await session.append(events);
      return true;
    } finally {
      await session.release();
    }
  }

  /** The view also leaves out the keys that have no value. */
  #withDefaults(stored: JsonObject): JsonObject {
    return new StateView(new LiveState(this.#schema, new Map(), stored)).all() as JsonObject;
  }

  #stateEvents(state: object): Event[] {
    const actions = emptyActions();
    refusing(() => StateView.setting(new LiveState(this.#schema, new Map(), {}), state)).flushInto(actions);
    const author = { agentName: USER, branch: undefined, isolationScope: undefined };
    return Object.keys(actions.stateDelta).length === 0 ? [] : [createEvent(randomUUID(), author, { actions })];
  }
}

import type { JsonObject } from "../../runtime/core/json.js";
import { sessionKeyText } from "../../runtime/core/store.js";
import type { Runner } from "../../runtime/runner.js";
import { standingEvents } from "../../runtime/session/standing-events.js";
import type { ListedSession } from "./api.js";
import { titleOf } from "./session-title.js";

/** A store gives the shared keys only with a session, so this one is made for a moment. */
const PROBE = "adk-gen-dev-probe";

/** The state that a new session of this user's would begin with. */
export async function newSessionState({ appName, sessions, store }: Runner, userId: string): Promise<JsonObject> {
  const key = { appName, userId, sessionId: PROBE };
  const probe = await store.openSession(key, new AbortController().signal);
  try {
    return await sessions.state(key);
  } finally {
    await probe.delete().finally(() => probe.release());
  }
}

/** Lists sessions with their titles. A session's log is read again only when it has changed. */
export class SessionLister {
  readonly #known = new Map<string, ListedSession>();

  /** The `count` that were most recently used. */
  async list({ appName, store }: Runner, userId: string, count: number): Promise<ListedSession[]> {
    const summaries = (await store.listSessions({ appName, userId })).filter(({ sessionId }) => sessionId !== PROBE);
    const listed: ListedSession[] = [];
    for (const { sessionId, lastUpdateTime } of summaries.slice(0, count)) {
      const key = { appName, userId, sessionId };
      let session = this.#known.get(sessionKeyText(key));
      if (session?.lastUpdateTime !== lastUpdateTime) {
        const events = standingEvents((await store.readSession(key))?.events ?? []);
        session = { id: sessionId, lastUpdateTime, title: titleOf(events) };
        this.#known.set(sessionKeyText(key), session);
      }
      listed.push(session);
    }
    return listed;
  }
}

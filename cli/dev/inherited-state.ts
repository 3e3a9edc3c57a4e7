import type { Event } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import { scopeOf } from "../../runtime/core/state.js";
import type { SessionKey, Store } from "../../runtime/core/store.js";

/**
 * The `user:` and `app:` keys as they were at the time `start`. A store holds only their latest values, so one that
 * has been written since is looked up in the logs of the user's sessions.
 */
export async function inheritedState(store: Store, key: SessionKey, start: number): Promise<JsonObject> {
  const writes: Event[] = [];
  for (const { sessionId } of await store.listSessions(key)) {
    for (const event of (await store.readSession({ ...key, sessionId }))?.events ?? [])
      if (Object.keys(event.actions.stateDelta).some((name) => scopeOf(name) !== "session")) writes.push(event);
  }
  writes.sort((a, b) => a.timestamp - b.timestamp);
  const latest = Object.entries((await store.readSession(key))?.sharedState ?? {});
  return Object.fromEntries(
    latest.flatMap(([name, value]) => {
      const own = writes.filter(({ actions }) => Object.hasOwn(actions.stateDelta, name));
      if (own.every(({ timestamp }) => timestamp < start)) return [[name, value]];
      const earlier = own.findLast(({ timestamp }) => timestamp < start)?.actions.stateDelta[name];
      return earlier === undefined ? [] : [[name, earlier]];
    }),
  );
}

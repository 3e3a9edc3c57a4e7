import { sessionKeyText } from "../../../core/store.js";
import type { Runner } from "../../../runner.js";
import type { Conversation } from "../conversation/conversation.js";

/** A page asks for the stream as soon as it has drawn the history. */
const OWED_MS = 60_000;

/** For each session, one timer for each page that has been told of a running turn, and has not asked for its stream. */
const owed = new WeakMap<Runner, Map<string, Set<NodeJS.Timeout>>>();

/** The turn may end before the page asks for its stream, and the page must get it all the same. */
export function oweReplay({ runner, key }: Conversation): void {
  const [sessions, session] = [owed.get(runner) ?? new Map<string, Set<NodeJS.Timeout>>(), sessionKeyText(key)];
  const timer = setTimeout(() => takeOldest(sessions, session), OWED_MS).unref();
  owed.set(runner, sessions.set(session, (sessions.get(session) ?? new Set<NodeJS.Timeout>()).add(timer)));
}

/** Whether a replay was owed, which it then no longer is. */
export function takeOwedReplay({ runner, key }: Conversation): boolean {
  const sessions = owed.get(runner);
  return sessions !== undefined && takeOldest(sessions, sessionKeyText(key));
}

function takeOldest(sessions: Map<string, Set<NodeJS.Timeout>>, session: string): boolean {
  const timers = sessions.get(session);
  const [oldest] = timers ?? [];
  if (!timers || !oldest) return false;
  clearTimeout(oldest);
  timers.delete(oldest);
  if (timers.size === 0) sessions.delete(session);
  return true;
}

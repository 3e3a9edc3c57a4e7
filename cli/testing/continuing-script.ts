import type { Llm } from "../../runtime/core/llm.js";
import { type SessionKey, type Store, sessionKeyText } from "../../runtime/core/store.js";
import { type Script, scriptedModelFrom } from "../../runtime/models/scripted.js";
import { isRewind, standingEvents } from "../../runtime/session/standing-events.js";
import { isModelReply } from "./recording.js";
import { isMessage, repliesUsed } from "./replies-used.js";

/**
 * A scripted model that skips the replies which another process gave, if it first meets a session in mid-turn, after a pause
 * or an interruption. With `isShared` it does so whenever it takes up a turn, since any of several workers may have had the last.
 * After a rewind, it gives again the replies that were taken back.
 */
export function continuingScript(script: Script, store: Store, { isShared = false } = {}): Llm {
  const used = new Map<string, number>();
  const model = scriptedModelFrom(script, used);
  const followedRewinds = new Set<string>();
  const catchUp = async (key: SessionKey, isFirstMeeting: boolean): Promise<void> => {
    const stored = (await store.readSession(key))?.events ?? [];
    const events = standingEvents(stored);
    const rewind = stored.slice(stored.findLastIndex(isModelReply) + 1).findLast(isRewind);
    const hasGoneBack = rewind !== undefined && !followedRewinds.has(rewind.id);
    const isMidTurn = events.slice(events.findLastIndex(isMessage)).some(isModelReply);
    if (hasGoneBack) {
      followedRewinds.add(rewind.id);
      for (const agent of Object.keys(script)) used.delete(sessionKeyText(key) + agent);
    } else if (!isShared && !(isFirstMeeting && isMidTurn)) return;
    for (const [agent, count] of repliesUsed(script, events)) {
      const counted = sessionKeyText(key) + agent;
      used.set(counted, Math.max(count, used.get(counted) ?? 0));
    }
  };
  /** A turn has another signal each time that it is taken up. */
  const met = new Map<string, { readonly signal: AbortSignal | undefined; readonly caughtUp: Promise<void> }>();
  return {
    name: model.name,
    async *generateContent(request, options) {
      const { caller, signal } = options;
      if (caller) {
        const session = sessionKeyText(caller);
        const last = met.get(session);
        if (!last || last.signal !== signal) met.set(session, { signal, caughtUp: catchUp(caller, !last) });
        await met.get(session)?.caughtUp;
      }
      yield* model.generateContent(request, options);
    },
  };
}

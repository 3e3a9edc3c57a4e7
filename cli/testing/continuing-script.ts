import type { Llm } from "../../runtime/core/llm.js";
import { type SessionKey, type Store, sessionKeyText } from "../../runtime/core/store.js";
import { type Script, scriptedModelFrom } from "../../runtime/models/scripted.js";
import { standingEvents } from "../../runtime/session/standing-events.js";
import { isModelReply } from "./recording.js";
import { isMessage, repliesUsed } from "./replies-used.js";

/**
 * A scripted model that skips the replies which another process gave, if it first meets a session in mid-turn, after a pause
 * or an interruption. With `isShared` it does so whenever it takes up a turn, since any of several workers may have had the last.
 */
export function continuingScript(script: Script, store: Store, { isShared = false } = {}): Llm {
  const used = new Map<string, number>();
  const model = scriptedModelFrom(script, used);
  const catchUp = async (key: SessionKey): Promise<void> => {
    const events = standingEvents((await store.readSession(key))?.events ?? []);
    if (!isShared && !events.slice(events.findLastIndex(isMessage)).some(isModelReply)) return;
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
        if (!last || (isShared && last.signal !== signal)) met.set(session, { signal, caughtUp: catchUp(caller) });
        await met.get(session)?.caughtUp;
      }
      yield* model.generateContent(request, options);
    },
  };
}

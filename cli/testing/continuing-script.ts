import type { HeldSession } from "../../runtime/core/context.js";
import type { Llm } from "../../runtime/core/llm.js";
import { sessionKeyText } from "../../runtime/core/store.js";
import { type Script, scriptedModelFrom } from "../../runtime/models/scripted.js";
import { isRewind } from "../../runtime/session/standing-events.js";
import { isModelReply } from "./recording.js";
import { isMessage, repliesUsed } from "./replies-used.js";

/**
 * A scripted model that skips the replies which another process gave, if it first meets a session in mid-turn, after a pause
 * or an interruption. With `isShared` it does so whenever it takes up a turn, since any of several workers may have had the last.
 * After a rewind, it gives again the replies that were taken back.
 */
export function continuingScript(script: Script, { isShared = false } = {}): Llm {
  const used = new Map<string, number>();
  const model = scriptedModelFrom(script, used);
  const metSessions = new Set<string>();
  const followedRewinds = new Set<string>();
  const catchUp = (session: string, { events, standing }: HeldSession): void => {
    const isFirstMeeting = !metSessions.has(session);
    metSessions.add(session);
    const rewind = events.slice(events.findLastIndex(isModelReply) + 1).findLast(isRewind);
    const isMidTurn = standing.slice(standing.findLastIndex(isMessage)).some(isModelReply);
    if (rewind !== undefined && !followedRewinds.has(rewind.id)) {
      followedRewinds.add(rewind.id);
      for (const agent of Object.keys(script)) used.delete(session + agent);
    } else if (!isShared && !(isFirstMeeting && isMidTurn)) return;
    for (const [agent, count] of repliesUsed(script, standing))
      used.set(session + agent, Math.max(count, used.get(session + agent) ?? 0));
  };
  const takenUp = new WeakSet<HeldSession>();
  return {
    name: model.name,
    generateContent(request, options) {
      const { caller, heldSession } = options;
      if (caller && heldSession && !takenUp.has(heldSession)) {
        takenUp.add(heldSession);
        catchUp(sessionKeyText(caller), heldSession);
      }
      return model.generateContent(request, options);
    },
  };
}

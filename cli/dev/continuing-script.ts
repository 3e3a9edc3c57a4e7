import { USER } from "../../runtime/core/event.js";
import type { Llm } from "../../runtime/core/llm.js";
import { type SessionKey, type Store, sessionKeyText } from "../../runtime/core/store.js";
import { type Script, scriptedModel } from "../../runtime/models/scripted.js";
import { isModelReply } from "../testing/recording.js";
import { remainingScript } from "../testing/remaining-script.js";

/** A scripted model that skips a session's earlier replies if it first meets that session in mid-turn, as after a restart. */
export function continuingScript(script: Script, store: Store): Llm {
  const fromStart = scriptedModel(script);
  const bySession = new Map<string, Promise<Llm>>();
  const modelFor = async (key: SessionKey): Promise<Llm> => {
    const events = (await store.readSession(key))?.events ?? [];
    const turn = events.slice(events.findLastIndex(({ author, content }) => author === USER && content));
    return turn.some(isModelReply) ? scriptedModel(remainingScript(script, events)) : fromStart;
  };
  return {
    name: fromStart.name,
    async *generateContent(request, options) {
      const { caller } = options;
      if (!caller) return yield* fromStart.generateContent(request, options);
      const model = bySession.get(sessionKeyText(caller)) ?? modelFor(caller);
      bySession.set(sessionKeyText(caller), model);
      yield* (await model).generateContent(request, options);
    },
  };
}

import type { Part } from "../../runtime/core/content.js";
import { CONFIRMATION, CONFIRMATION_PREFIX } from "../../runtime/server/protocols/adk/to-wire.js";
import type { Call } from "../timeline/calls.js";
import { recall, remember } from "./remembered.js";

/** Whether each call is approved, by its id. The browser keeps these answers until they are sent. */
export type Decisions = ReadonlyMap<string, boolean>;

export function recallDecisions(key: string): Decisions {
  return new Map(JSON.parse(recall(key) ?? "[]"));
}

export function rememberDecisions(key: string, decisions: Decisions): void {
  remember(key, decisions.size > 0 ? JSON.stringify([...decisions]) : undefined);
}

/** Another client may have answered some of the calls meanwhile. */
export function decisionsOn(waiting: readonly Call[], decisions: Decisions): Decisions {
  return new Map([...decisions].filter(([id]) => waiting.some((call) => call.id === id)));
}

export function answerParts(decisions: Decisions): Part[] {
  return [...decisions].map(([id, confirmed]) => ({
    functionResponse: { id: CONFIRMATION_PREFIX + id, name: CONFIRMATION, response: { confirmed } },
  }));
}

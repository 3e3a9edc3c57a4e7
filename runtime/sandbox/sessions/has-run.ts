import type { CallFailure, Event } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import type { SandboxSetting } from "./setting.js";

/** Only results count: a call that has none is a sibling of the one that asks, or waits for approval. */
export function hasRunSince(events: readonly Event[], start: number, { name, agents }: SandboxSetting): boolean {
  for (let index = events.length - 1; index >= start; index--) {
    const { author, content, actions } = events[index] as Event;
    if (!agents.has(author)) continue;
    for (const { functionResponse: result } of content?.parts ?? []) {
      if (result?.name === name && mayHaveSetVariables(result.response, actions.failedCalls?.[result.id])) return true;
    }
  }
  return false;
}

/** A call that timed out or was cancelled was rolled back, and one that was rejected, denied or blocked never ran. */
function mayHaveSetVariables({ status }: JsonObject, failure: CallFailure | undefined): boolean {
  return status === "success" || status === "failed" || failure === "lost";
}

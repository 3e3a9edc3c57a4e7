import type { Part } from "../../core/content.js";
import type { Event } from "../../core/event.js";
import { withoutAccount } from "../../session/history/inner-account.js";

/** The fields of a result that may end in an account of inner calls. */
const MESSAGE_FIELDS = ["error", "stderr"];

/** The event with nothing of the calls that code has made, nor any call's own time, or `undefined` when it held nothing else. */
export function withoutInnerCalls(event: Event): Event | undefined {
  const { content } = event;
  // A rewind's note quotes the results of the calls that it could not undo, and code may have made those.
  if (event.actions.rewindNote !== undefined) {
    const { rewindNote: _note, ...actions } = event.actions;
    return { ...event, actions };
  }
  if (!event.actions.innerCalls && content?.role !== "tool") return event;
  const { innerCalls: _, callSeconds: _seconds, ...actions } = event.actions;
  if (content) return { ...event, actions, content: { ...content, parts: content.parts.map(partWithoutAccount) } };
  const hasWrites = Object.keys({ ...actions.stateDelta, ...actions.artifactDelta }).length > 0;
  // ADK's clients take an event with no call in it for the turn's final response.
  return hasWrites || actions.stateConflicts ? { ...event, actions } : undefined;
}

function partWithoutAccount(part: Part): Part {
  let result = part.functionResponse;
  for (const field of MESSAGE_FIELDS) {
    const message = result?.response[field];
    if (result && typeof message === "string")
      result = { ...result, response: { ...result.response, [field]: withoutAccount(message) } };
  }
  return result ? { ...part, functionResponse: result } : part;
}

import { type FunctionResponse, functionResponsesOf, type Part } from "../../core/content.js";
import type { Compaction, Event } from "../../core/event.js";
import { getOwn } from "../../values/json.js";

/** The event's results that hold, or may quote, what a handler or a hook threw. */
export function thrownResults({ actions: { failedCalls, threwWithin }, content }: Event): FunctionResponse[] {
  if (!failedCalls && !threwWithin) return [];
  return functionResponsesOf(content).filter(
    ({ id }) => getOwn(failedCalls, id) === "threw" || threwWithin?.includes(id),
  );
}

/** The event as an end user sees it: a kind and an id stand for each message that the runtime did not write. */
export function withoutCauses(event: Event): Event {
  const { id, content, actions, errorCode, errorMessage } = event;
  const thrown = thrownResults(event);
  let shown = event;
  if (content && thrown.length > 0) {
    const hide = (part: Part): Part => {
      const result = part.functionResponse;
      if (!result || !thrown.includes(result)) return part;
      const what = actions.threwWithin?.includes(result.id) ? "a call within this one failed" : "the call failed";
      return { functionResponse: { ...result, response: { error: inPlace(`${what} (tool error)`, result.id) } } };
    };
    shown = { ...shown, content: { ...content, parts: content.parts.map(hide) } };
  }
  if (errorMessage !== undefined) {
    const what = errorCode === "cancelled" ? "the run was cancelled" : `the run failed (${errorCode} error)`;
    shown = { ...shown, errorMessage: inPlace(what, id) };
  }
  if (actions.compaction)
    shown = { ...shown, actions: { ...actions, compaction: withoutSummaries(actions.compaction) } };
  return shown;
}

function inPlace(what: string, id: string): string {
  return `${what}; the operator can find the cause under the id ${id}`;
}

/** A summary is written for the model, and may quote what a handler threw. */
function withoutSummaries(compaction: Compaction): Compaction {
  const steps = compaction.steps.map((step) => (step.kind === "replace" ? { ...step, text: "" } : step));
  return { ...compaction, steps };
}

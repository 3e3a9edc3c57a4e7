import type { FunctionCall, Part } from "../core/content.js";
import type { CallFailure, EventDraft } from "../core/event.js";

/** What a model is told in place of the result of a call that has none, and what the log records of it. */
export interface NoResult {
  readonly message: string;
  readonly failure: CallFailure;
}

export const DENIED: NoResult = { message: "the user denied this call, and it did not run", failure: "not_run" };

/** The reason is quoted, so that a model takes it for the user's words and not for the runtime's. */
export function denied(reason: string | undefined): NoResult {
  return reason ? { ...DENIED, message: `${DENIED.message}. The user said: ${JSON.stringify(reason)}` } : DENIED;
}

export const DENIED_IN_CODE: NoResult = {
  message:
    "the user denied the call that this code waited for, so the code stopped there. Its variables and /tmp were " +
    "rolled back, but its earlier calls and its writes to mounted folders stand",
  failure: "unfinished",
};

export const NOT_RUN: NoResult = { message: "the run was stopped before this call ran", failure: "not_run" };

export const STOPPED: NoResult = {
  message: "the run was stopped while this call was under way; it may have taken effect, so check before repeating it",
  failure: "unfinished",
};

export const LOST: NoResult = {
  message: "the run was cut short, so it is not known whether this call took effect; it was not repeated",
  failure: "lost",
};

export function errorResult({ id, name }: FunctionCall, { message }: NoResult): Part {
  return { functionResponse: { id, name, response: { error: message } } };
}

/** The event that closes these calls. Providers refuse a history in which a call has no result. */
export function closingDraft(calls: readonly FunctionCall[], reasonFor: (id: string) => NoResult): EventDraft {
  return {
    content: { role: "tool", parts: calls.map((call) => errorResult(call, reasonFor(call.id))) },
    actions: { failedCalls: Object.fromEntries(calls.map(({ id }) => [id, reasonFor(id).failure])) },
  };
}

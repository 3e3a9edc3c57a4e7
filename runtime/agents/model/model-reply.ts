import { isMedia, type Part } from "../../core/content.js";
import { type AdkError, isAdkError } from "../../core/error.js";
import type { EventDraft } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import type { LlmResponse, ModelPart } from "../../core/llm.js";
import { newCallId } from "../../session/new-event.js";
import { validate } from "../../values/schema/validate.js";

export function isWhole({ finishReason }: LlmResponse): boolean {
  return finishReason === undefined || finishReason.toUpperCase() === "STOP";
}

export function isEmpty({ content }: LlmResponse): boolean {
  const hasSubstance = (part: ModelPart): boolean =>
    part.functionCall !== undefined || (!part.thought && (Boolean(part.text?.trim()) || isMedia(part as Part)));
  return !content?.parts.some(hasSubstance);
}

/** The event of a reply. One that is not whole keeps only its words, so that none of its calls is run or sent back. */
export function draftOf(response: LlmResponse): EventDraft {
  const { content, finishReason, sources } = response;
  const given = content?.parts ?? [];
  const parts = isWhole(response) ? given.map(withCallId) : given.flatMap(wordsOf);
  const draft: EventDraft = { content: { role: "model", parts } };
  if (finishReason) draft.finishReason = finishReason;
  if (sources?.length) draft.sources = sources;
  return draft;
}

function wordsOf({ text, thought }: ModelPart): Part[] {
  if (!text) return [];
  return [thought ? { text, thought } : { text }];
}

function withCallId({ functionCall, ...part }: ModelPart): Part {
  if (!functionCall) return part;
  const { id, name, args, malformedArgs } = functionCall;
  const call: Part = part;
  // Arguments that cannot be written as JSON, such as very deep ones, would fail every request that held them.
  const checked = validate({ type: "object" }, args || {});
  call.functionCall = { id: newCallId(), name, args: checked.ok ? (checked.value as JsonObject) : {} };
  const malformation = malformedArgs ?? (checked.ok ? undefined : checked.problem);
  if (malformation !== undefined) call.functionCall.malformedArgs = malformation;
  if (id) call.providerCallId = id;
  return call;
}

/** Whether a model turned a request down for what it holds, so that a shorter or a plainer one may work. */
export function isRejection(error: unknown): error is AdkError {
  return isAdkError(error) && (error.code === "context_overflow" || error.code === "request_refused");
}

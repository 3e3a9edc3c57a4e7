import type { LlmRequest, LlmResponse } from "../../core/llm.js";
import { RequestFailure } from "./failure.js";

const CAP_FIELD = /^max_?(completion_|output_?)?tokens$/i;
/** A server may stop short of the cap. Gemini counts no output at all under a cap of 5. */
const SLACK_TOKENS = 32;

/** Throws an overflow for a reply that ran out of tokens before it began, unless the agent's own cap explains that. */
export function checkRoom(
  { content, finishReason, finishMessage = "", usage }: LlmResponse,
  request: LlmRequest,
): void {
  if (finishReason !== "MAX_TOKENS" || !/length|tokens|context/i.test(finishMessage)) return;
  if (content?.parts.some((part) => part.text || part.thought || part.functionCall || part.inlineData)) return;
  const cap = capOf(request);
  const spent = (usage?.candidatesTokenCount ?? 0) + (usage?.thoughtsTokenCount ?? 0);
  const isCapped = cap !== undefined && (!usage || spent + SLACK_TOKENS >= cap);
  if (isCapped && !/context_window|model_length/i.test(finishMessage)) return;
  throw new RequestFailure({ kind: "overflow", message: `the request left no room for a reply (${finishMessage})` });
}

function capOf({ config }: LlmRequest): number | undefined {
  const laidOver = Object.entries(config.providerOptions ?? {}).find(([field]) => CAP_FIELD.test(field))?.[1];
  return typeof laidOver === "number" ? laidOver : config.maxOutputTokens;
}

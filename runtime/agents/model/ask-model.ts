import type { Content } from "../../core/content.js";
import { AdkError } from "../../core/error.js";
import type { EventDraft } from "../../core/event.js";
import type { Llm, LlmResponse } from "../../core/llm.js";
import type { ModelCallRecord } from "../../core/usage.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { draftOf, isEmpty, isRejection, isWhole } from "./model-reply.js";
import { type RequestHead, requestOn, reviewRequest, reviewResponse } from "./model-request.js";
import { ReplyCollector } from "./reply-collector.js";

/** A reply that is ready to be published. */
export interface Reply {
  readonly draft: EventDraft;
  /** Set when the model, and not a hook, gave no answer or a call that cannot be read. */
  readonly slip: "empty" | "malformed" | undefined;
  readonly finishMessage: string | undefined;
}

export interface Asking {
  readonly model: Llm;
  readonly run: AgentRun;
  readonly head: RequestHead;
  /** Whether a content filter stopped the reply before this one. If it does so again, the history may be the cause. */
  readonly wasFiltered: boolean;
}

/** A server that cuts a prompt to fit reports one of its context's size, less a few tokens. */
const CUT_SLACK_TOKENS = 4;

/** Asks once, with the agent's hooks. A reply that does not come whole is recorded as far as it got, and fails the call. */
export async function askModel(asking: Asking, contents: Content[], onAccepted?: () => Promise<void>): Promise<Reply> {
  const { model, run, head } = asking;
  const { request, replacement } = run.hooks?.beforeModel
    ? await reviewRequest(run, head, contents)
    : { request: requestOn(contents, head), replacement: undefined };
  if (replacement) return replyOf(replacement, {}, false, false, asking);
  // Text that a hook may yet replace must reach neither the caller nor the log.
  const isReviewed = run.hooks?.afterModel !== undefined;
  const collector = new ReplyCollector(model, run, { publish: !isReviewed, onAccepted });
  let response: LlmResponse;
  let wasEmpty: boolean;
  try {
    response = await collector.read(request);
    checkPromptWasWhole(collector.model, response);
    wasEmpty = isEmpty(response);
    if (isReviewed) {
      response = await reviewResponse(run, response);
      collector.supplyUsage(response.usage);
    }
  } catch (error) {
    const parts = isReviewed ? [] : collector.pieces;
    if (parts.length > 0 || collector.usage) {
      await run.emit({
        content: { role: "model", parts },
        ...collector.record,
        turnComplete: false,
        interrupted: true,
      });
    }
    // Once the model has begun, the request was not at fault, and asking again would repeat what it said.
    throw collector.accepted && isRejection(error) ? new AdkError("model", error.message, { cause: error }) : error;
  }
  const isRefused = !collector.accepted && asking.wasFiltered;
  return replyOf(response, collector.record, wasEmpty && isEmpty(response), isRefused, { model: collector.model, run });
}

function checkPromptWasWhole({ name, contextTokens = 0 }: Llm, { usage }: LlmResponse): void {
  const spare = contextTokens - (usage?.promptTokenCount ?? Number.NaN);
  if (contextTokens > 0 && spare >= 0 && spare <= CUT_SLACK_TOKENS) {
    throw new AdkError("model", `the prompt filled all ${contextTokens} tokens of ${name}, so its server has cut it`);
  }
}

function replyOf(
  response: LlmResponse,
  record: ModelCallRecord,
  isSilent: boolean,
  isRefused: boolean,
  asking: Pick<Asking, "model" | "run">,
): Reply | Promise<never> {
  const { finishReason, finishMessage } = response;
  const draft: EventDraft = Object.assign(draftOf(response), record);
  if (isWhole(response)) return { draft, slip: isSilent ? "empty" : undefined, finishMessage };
  if (finishReason === "MALFORMED_FUNCTION_CALL") return { draft, slip: "malformed", finishMessage };
  return failUnfinished(draft, response, isRefused, asking);
}

async function failUnfinished(
  draft: EventDraft,
  { finishReason, finishMessage }: LlmResponse,
  isRefused: boolean,
  { model, run }: Pick<Asking, "model" | "run">,
): Promise<never> {
  await run.emit({ ...draft, turnComplete: false });
  const reason = `it stopped for the reason ${finishReason}${finishMessage ? ` (${finishMessage})` : ""}`;
  const code = isRefused ? "request_refused" : undefined;
  throw new AdkError("model", `the reply of ${model.name} is not whole: ${reason}`, { code });
}

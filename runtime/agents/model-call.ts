import type { Content } from "../core/content.js";
import { AdkError, isAdkError } from "../core/error.js";
import type { EventDraft } from "../core/event.js";
import type { Llm, LlmResponse } from "../core/llm.js";
import type { ToolDeclaration } from "../core/tool.js";
import type { History } from "../session/history.js";
import { jsonBytes } from "../session/shorten.js";
import type { AgentRun } from "../turn/agent-run.js";
import { compact } from "../values/json.js";
import { renderInstruction } from "./instruction.js";
import { draftOf, isEmpty, isRejection, isWhole, ReplyCollector } from "./model-reply.js";
import { prepareRequest, type RequestHead, reviewResponse } from "./model-request.js";
import type { ModelAgentSetup } from "./model-setup.js";

/** A reply that is ready to be published. */
export interface Reply {
  readonly draft: EventDraft;
  /** Set when the model, and not a hook, gave no answer or a call that cannot be read. */
  readonly slip: "empty" | "malformed" | undefined;
  readonly finishMessage: string | undefined;
}

/** No value in an instruction is cut below this. */
const LEAST_VALUE_BYTES = 1024;

/** The size to which the values in an agent's instruction had to be cut, so that later calls start from there. */
const valueLimits = new WeakMap<History, number>();

/** One model call with its hooks, on a history that is compacted if the model cannot take it. */
export async function callModel(
  agent: ModelAgentSetup,
  run: AgentRun,
  history: History,
  tools: ToolDeclaration[],
): Promise<Reply> {
  const { settings, output } = agent;
  const config = output ? { ...settings, responseSchema: output } : { ...settings };
  for (;;) {
    run.context.state.forgetReads();
    const { text, longestValue } = await renderInstruction(agent.instruction, run.context, valueLimits.get(history));
    run.context.state.forgetReads();
    try {
      return await askOnHistory(agent, run, history, { tools, systemInstruction: text, config });
    } catch (error) {
      // Only the model could change a value that is too large for it, so the session would fail for ever.
      const overflowed = isAdkError(error) && error.code === "context_overflow";
      if (!overflowed || longestValue < Math.max(4 * LEAST_VALUE_BYTES, jsonBytes(run.context.userContent)))
        throw error;
      valueLimits.set(history, Math.floor(longestValue / 4));
    }
  }
}

async function askOnHistory(
  { model, limits }: ModelAgentSetup,
  run: AgentRun,
  history: History,
  head: RequestHead,
): Promise<Reply> {
  let rejection: AdkError | undefined;
  if (model.contextTokens === undefined) {
    try {
      return await askModel(model, run, head, history.contents(limits?.history));
    } catch (error) {
      if (!isRejection(error)) throw error;
      rejection = error;
    }
  }
  const { askFitting } = await import("./compaction/fitting.js");
  const ask = askModel.bind(undefined, model, run, head);
  return askFitting({ model, run, head, history, limit: limits?.history, ask }, rejection);
}

/** A reply that does not come whole is recorded as far as it got, and fails the call. */
async function askModel(
  model: Llm,
  run: AgentRun,
  head: RequestHead,
  contents: Content[],
  onAccepted?: () => Promise<void>,
): Promise<Reply> {
  const { request, replacement } = await prepareRequest(run, head, contents);
  if (replacement) return replyOf(replacement, false, model, run);
  // Text that a hook may yet replace must reach neither the caller nor the log.
  const isReviewed = run.hooks?.afterModel !== undefined;
  const collector = new ReplyCollector();
  let response: LlmResponse;
  let wasEmpty: boolean;
  try {
    response = await collector.read(model, request, run, { publish: !isReviewed, onAccepted });
    wasEmpty = isEmpty(response);
    if (isReviewed) response = await reviewResponse(run, response);
  } catch (error) {
    const parts = isReviewed ? [] : collector.pieces;
    if (parts.length > 0 || collector.usage) {
      const cut = { content: { role: "model" as const, parts }, usageMetadata: collector.usage };
      await run.emit(compact<EventDraft>({ ...cut, turnComplete: false, interrupted: true }));
    }
    // Once the model has begun, the request was not at fault, and asking again would repeat what it said.
    throw collector.accepted && isRejection(error) ? new AdkError("model", error.message, { cause: error }) : error;
  }
  return replyOf(response, wasEmpty && isEmpty(response), model, run);
}

async function replyOf(response: LlmResponse, isSilent: boolean, model: Llm, run: AgentRun): Promise<Reply> {
  const { finishReason, finishMessage } = response;
  const draft = draftOf(response);
  if (isWhole(response)) return { draft, slip: isSilent ? "empty" : undefined, finishMessage };
  if (finishReason === "MALFORMED_FUNCTION_CALL") return { draft, slip: "malformed", finishMessage };
  await run.emit({ ...draft, turnComplete: false });
  const detail = finishMessage ? ` (${finishMessage})` : "";
  throw new AdkError(
    "model",
    `the reply of ${model.name} is not whole: it stopped for the reason ${finishReason}${detail}`,
  );
}

import { randomUUID } from "node:crypto";
import type { Content, Part } from "../core/content.js";
import { AdkError, asAdkError } from "../core/error.js";
import type { EventDraft } from "../core/event.js";
import type { OrNothing } from "../core/hooks.js";
import type { Llm, LlmRequest, LlmResponse, ModelPart } from "../core/llm.js";
import type { ToolDeclaration } from "../core/tool.js";
import type { History } from "../session/history.js";
import type { AgentRun } from "../turn/agent-run.js";
import { chainValue, firstValue } from "../turn/run-hooks.js";
import { isRecord } from "../values/json.js";
import { renderInstruction } from "./instruction.js";
import type { ModelAgentSetup } from "./model-agent.js";

/** One model call with its hooks. Streamed text is published on the way; the whole reply is returned. */
export async function callModel(
  agent: ModelAgentSetup,
  run: AgentRun,
  history: History,
  tools: ToolDeclaration[],
): Promise<EventDraft> {
  const { beforeModel, afterModel } = run.agent.hooks ?? {};
  const { context } = run;
  context.state.forgetReads();
  const instruction = await renderInstruction(agent.instruction, context);
  context.state.forgetReads();
  const limit = agent.limits?.history;
  const contents = limit === undefined ? history.contents() : history.recent(limit);
  const config = agent.output ? { ...agent.settings, responseSchema: agent.output } : { ...agent.settings };

  if (beforeModel) {
    let editing = true;
    const request = requestOn(contents, () => editing, structuredClone(tools), instruction, structuredClone(config));
    const replacement = await run.guard("a before_model hook", () =>
      firstValue(beforeModel, async (hook) => checkResponse(await hook(request, context))),
    );
    editing = false;
    return draftOf(replacement ?? (await respond(request)), agent.model);
  }
  return draftOf(await respond(requestOn(contents, undefined, tools, instruction, config)), agent.model);

  async function respond(request: LlmRequest): Promise<LlmResponse> {
    // Text that a hook may yet replace must not reach the caller first.
    const ask = (): Promise<LlmResponse> =>
      run.surroundings.cancellation.race(collect(agent.model, request, run, !afterModel));
    const response = await (run.spans
      ? run.spans.model(agent.model, request, run.invocation.stream, context, ask)
      : ask());
    if (!afterModel) return response;
    const { content: _, ...ending } = response;
    const replaced = await run.guard("an after_model hook", () =>
      chainValue(afterModel, response, async (hook, value) => checkResponse(await hook(value, context))),
    );
    // Rewriting a reply that was cut does not make it whole, unless the hook says so.
    return { ...ending, ...replaced };
  }
}

/** What a model hook returns. Handlers run without a type check, and any other shape would pass for an empty reply. */
function checkResponse(value: OrNothing<LlmResponse>): LlmResponse | undefined {
  if (value === undefined || value === null) return undefined;
  const fits =
    isRecord(value) &&
    (value.content === undefined
      ? !("parts" in value || "text" in value)
      : isRecord(value.content) && Array.isArray(value.content.parts));
  if (fits) return value;
  throw new TypeError('it must return nothing, or { content: { role: "model", parts: [{ text: "Hello" }] } }');
}

/**
 * A request that shares the live history until that grows, so that a step copies nothing and a kept request
 * still shows what was sent. While hooks are `editing`, the first read makes a copy that they may change.
 */
function requestOn(
  live: Content[],
  editing: (() => boolean) | undefined,
  tools: ToolDeclaration[],
  systemInstruction: string,
  config: LlmRequest["config"],
): LlmRequest {
  const { length } = live;
  let own: Content[] | undefined;
  return {
    get contents() {
      if (editing?.()) own ??= structuredClone(live.slice(0, length));
      else if (live.length !== length) own ??= live.slice(0, length);
      return own ?? live;
    },
    set contents(contents) {
      own = contents;
    },
    tools,
    systemInstruction,
    config,
  };
}

/** Reads the model's stream to its end. Calls are taken from complete responses only. */
async function collect(model: Llm, request: LlmRequest, run: AgentRun, publishPieces: boolean): Promise<LlmResponse> {
  const { context, surroundings, invocation } = run;
  let whole: LlmResponse | undefined;
  let streamed = "";
  try {
    const options = { stream: invocation.stream, signal: context.signal, caller: context };
    for await (const response of model.generateContent(request, options)) {
      surroundings.cancellation.throwIfCancelled();
      if (!response.partial) {
        whole = whole ? joined(whole, response) : response;
        continue;
      }
      const parts: Part[] = [];
      for (const { text, thought } of response.content?.parts ?? []) {
        if (text) parts.push(thought ? { text, thought } : { text });
        if (text && !thought) streamed += text;
      }
      if (publishPieces && invocation.stream && parts.length > 0)
        await run.emit({ content: { role: "model", parts }, partial: true });
    }
  } catch (error) {
    throw asAdkError("model", `the model ${model.name} failed`, error);
  }
  if (!whole) throw new AdkError("model", `the reply of ${model.name} ended before it was complete`);
  if (whole.finishReason === undefined) whole = { ...whole, finishReason: "STOP" };
  return whole.content || streamed === ""
    ? whole
    : { ...whole, content: { role: "model", parts: [{ text: streamed }] } };
}

function joined(first: LlmResponse, second: LlmResponse): LlmResponse {
  if (!first.content || !second.content) return { ...first, ...second };
  return { ...first, ...second, content: { role: "model", parts: [...first.content.parts, ...second.content.parts] } };
}

function draftOf({ content, finishReason, finishMessage, usage }: LlmResponse, model: Llm): EventDraft {
  if (finishReason !== undefined && finishReason.toUpperCase() !== "STOP") {
    const detail = finishMessage ? ` (${finishMessage})` : "";
    throw new AdkError(
      "model",
      `the reply of ${model.name} is not whole: it stopped for the reason ${finishReason}${detail}`,
    );
  }
  const draft: EventDraft = { content: { role: "model", parts: content?.parts.map(withCallId) ?? [] } };
  if (finishReason) draft.finishReason = finishReason;
  if (usage) draft.usageMetadata = usage;
  return draft;
}

/** Providers repeat ids or leave them out, and an approval must name exactly one call. */
function withCallId({ functionCall, ...part }: ModelPart): Part {
  if (!functionCall) return part;
  const call: Part = part;
  call.functionCall = { id: `adk-${randomUUID()}`, name: functionCall.name, args: functionCall.args || {} };
  if (functionCall.malformedArgs !== undefined) call.functionCall.malformedArgs = functionCall.malformedArgs;
  if (functionCall.id) call.providerCallId = functionCall.id;
  return call;
}

import type { FunctionCall, FunctionResponse, Part } from "../core/content.js";
import type { ToolContext } from "../core/context.js";
import { AdkError, messageOf } from "../core/error.js";
import type { PendingCall, Position } from "../core/event.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Tool } from "../core/tool.js";
import { checkPart } from "../session/message.js";
import { emptyActions } from "../session/new-event.js";
import { DENIED } from "../session/unanswered.js";
import { checkArguments, executeTool, requireScopes } from "../tools/invoke.js";
import type { AgentRun } from "../turn/agent-run.js";
import { chainValue, firstValue } from "../turn/run-hooks.js";
import type { WritingContext } from "../turn/writing-context.js";
import { flushWrites, hasWrites } from "../turn/writing-context.js";
import { getOwn, isRecord } from "../values/json.js";
import { validate } from "../values/validate.js";
import { callAgent } from "./agent-tool.js";
import type { Offer } from "./toolbox.js";

type CallContext = WritingContext & ToolContext;

export interface FinishedCall {
  readonly kind: "finished";
  readonly result: FunctionResponse;
  readonly context: CallContext;
  readonly attachments: readonly Part[];
  /** A long-running tool started its work. */
  readonly stillRunning: boolean;
}

/** A call that waits for approval, or an agent tool beneath which one does. */
export interface WaitingCall {
  readonly kind: "waiting";
  readonly id: string;
  readonly pending: readonly PendingCall[];
  readonly position?: Position;
}

export type CallResult = FinishedCall | WaitingCall;

type Attempt =
  WaitingCall | { readonly kind: "result"; readonly value: Json; readonly stillRunning?: boolean | undefined };

/** Takes one call through its checks, approval and hooks. Whatever fails becomes an error result for the model. */
export async function runCall(
  run: AgentRun,
  offer: Offer,
  asked: FunctionCall,
  resume: Position | undefined,
): Promise<CallResult> {
  const { log, pending } = run.invocation;
  const shown = getOwn(pending, asked.id);
  const approved = shown && log.confirmations.get(asked.id);
  if (shown && approved === undefined) return { kind: "waiting", id: asked.id, pending: [shown] };

  const call = shown ? { id: shown.id, name: shown.name, args: shown.args } : asked;
  const attachments: Part[] = [];
  const attach = (part: Part): void => void attachments.push(checkPart(part, "tool"));
  const context: CallContext = Object.assign(run.newContext(), {
    functionCallId: call.id,
    actions: {},
    attach,
    heldSession: run.invocation.heldSession,
  });
  let response: JsonObject = { error: DENIED };
  let stillRunning = false;
  try {
    if (approved !== false) {
      const work = (): Promise<Attempt> => attemptCall(run, offer, call, context, approved, resume);
      const started = run.spans ? run.spans.toolCall(offer.tools.get(call.name), call, context, work) : work();
      const attempt = await withHooks(run, call, context, started);
      if (attempt.kind === "waiting") return waitFor(run, attempt, context);
      checkTransfer(run, context);
      response = isRecord(attempt.value) ? attempt.value : { result: attempt.value };
      stillRunning = attempt.stillRunning ?? false;
    }
  } catch (error) {
    response = { error: messageOf(error) };
    for (const key of ["transferToAgent", "escalate", "skipSummarization"] as const) delete context.actions[key];
    attachments.length = 0;
  }
  context.state.close();
  return { kind: "finished", result: { id: call.id, name: call.name, response }, context, attachments, stillRunning };
}

async function attemptCall(
  run: AgentRun,
  offer: Offer,
  asked: FunctionCall,
  context: CallContext,
  approved: boolean | undefined,
  resume: Position | undefined,
): Promise<Attempt> {
  const tool = offer.tools.get(asked.name);
  if (!tool) {
    throw new AdkError(
      "tool",
      `there is no tool ${JSON.stringify(asked.name)} (the tools are: ${[...offer.tools.keys()].join(", ") || "none"})`,
    );
  }
  if (asked.malformedArgs !== undefined) {
    throw new AdkError(
      "tool",
      `the arguments for ${asked.name} are not a JSON object: ${asked.malformedArgs.slice(0, 200)}`,
    );
  }
  const { cancellation } = run.surroundings;
  if ("execute" in tool) requireScopes(tool, context.scopes);
  const call = { id: asked.id, name: asked.name, args: checkArguments(tool, asked.args) };
  const mayWait = "execute" in tool && tool.needsApproval !== undefined && !approved;
  if (mayWait && (await cancellation.race(needsApproval(tool, call, context)))) {
    return { kind: "waiting", id: call.id, pending: [{ ...call, agent: run.agentName }] };
  }
  const { beforeTool } = run.agent.hooks ?? {};
  if (beforeTool && !resume) {
    const value = await run.guard("a before_tool hook", () =>
      firstValue(beforeTool, (hook) => hook(structuredClone(call), context)),
    );
    if (value !== undefined) return { kind: "result", value: hookResult(value) };
  }
  cancellation.throwIfCancelled();
  if ("execute" in tool) {
    return {
      kind: "result",
      value: await cancellation.race(executeTool(tool, call.args, context)),
      stillRunning: tool.longRunning,
    };
  }
  const outcome = await callAgent(run, tool.agent, call, resume);
  if ("result" in outcome) return { kind: "result", value: outcome.result };
  return { kind: "waiting", id: call.id, pending: outcome.pending, position: outcome.position };
}

/** Only a plain `false` lets a call through unasked. The predicate gets a copy, so it cannot change what runs. */
async function needsApproval(tool: Tool, call: FunctionCall, context: CallContext): Promise<boolean> {
  try {
    return (await tool.needsApproval?.(structuredClone(call.args), { ...context, toolName: tool.name })) !== false;
  } catch {
    return true;
  }
}

function withHooks(
  run: AgentRun,
  call: FunctionCall,
  context: CallContext,
  attempt: Promise<Attempt>,
): Promise<Attempt> {
  const { onToolError, afterTool } = run.agent.hooks ?? {};
  const recover = async (failure: unknown): Promise<Attempt> => {
    if (!onToolError || run.surroundings.cancellation.cancelled) throw failure;
    const error = failure instanceof AdkError ? failure : new AdkError("tool", messageOf(failure), { cause: failure });
    const value = await run.guard("an on_tool_error hook", () =>
      firstValue(onToolError, (hook) => hook(structuredClone(call), error, context)),
    );
    if (value === undefined) throw error;
    return { kind: "result", value: hookResult(value) };
  };
  const review = async (outcome: Attempt): Promise<Attempt> => {
    if (!afterTool || outcome.kind === "waiting") return outcome;
    const value = await run.guard("an after_tool hook", () =>
      chainValue(afterTool, outcome.value, (hook, result) => hook(structuredClone(call), result, context)),
    );
    return { ...outcome, value: hookResult(value) };
  };
  return onToolError || afterTool ? attempt.catch(recover).then(review) : attempt;
}

function hookResult(value: unknown): Json {
  const checked = validate({}, value);
  if (!checked.ok) throw new AdkError("tool", `a hook returned an invalid result: ${checked.problem}`);
  return checked.value;
}

/** A handler can transfer only where the agent's model could. */
function checkTransfer(run: AgentRun, { actions: { transferToAgent: target } }: CallContext): void {
  if (target !== undefined && !run.agent.transferTargets?.some(({ name }) => name === target)) {
    throw new AdkError("tool", `"${run.agentName}" cannot transfer to ${JSON.stringify(target)}`);
  }
}

/** What a hook wrote before the pause is kept, though the call has no result to carry it. */
async function waitFor(run: AgentRun, waiting: WaitingCall, context: CallContext): Promise<WaitingCall> {
  if (hasWrites(context)) {
    const actions = emptyActions();
    flushWrites(context, actions);
    await run.emit({ actions });
  }
  return waiting;
}

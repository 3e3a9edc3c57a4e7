import type { FunctionCall } from "../core/content.js";
import type { InnerCall, InnerOutcome, ToolContext } from "../core/context.js";
import { AdkError, isAdkError } from "../core/error.js";
import type { CallFailure } from "../core/event.js";
import { isAgent, type Tool } from "../core/tool.js";
import { newCallId } from "../session/new-event.js";
import { secretsIn } from "../values/secrets/local-secrets.js";
import { type CallPlan, CallSteps, type CallValue, type NeedsApproval } from "./call-steps.js";
import { executeTool } from "./execute.js";

/** Its message is one that a model may read, and its code is `invalid_arguments` when the arguments were at fault. */
export class InnerFailure extends AdkError {
  constructor(
    message: string,
    readonly failure: CallFailure,
    code?: AdkError["code"],
  ) {
    super("tool", message, { code });
  }
}

/** Makes a call from within the call of `ctx`. It rejects with an `InnerFailure`. */
export function callInner(call: InnerCall, ctx: ToolContext): Promise<InnerOutcome> {
  return ctx.callTool?.(call) ?? callWithoutRunner(call, ctx);
}

export function planOf(
  tool: Tool,
  call: FunctionCall,
  ctx: ToolContext,
  { seeArtifacts, defaultTimeoutMs }: InnerCall,
): CallPlan<never> {
  const seen = seeArtifacts ? { ...ctx, artifacts: seeArtifacts(ctx.artifacts) } : ctx;
  const execute: CallPlan<never>["execute"] = async (args) => ({
    kind: "value",
    value: await executeTool(tool, args, seen, defaultTimeoutMs),
  });
  return { call, tool, execute };
}

export function runInnerSteps<Paused extends { readonly kind: "paused" }>(
  steps: CallSteps<Paused>,
): Promise<CallValue | NeedsApproval | Paused> {
  return steps.run().catch((error: unknown) => {
    const { message, failure } = steps.explain(error);
    throw new InnerFailure(message, failure, !steps.started && isAdkError(error) ? error.code : undefined);
  });
}

async function callWithoutRunner(inner: InnerCall, outer: ToolContext): Promise<InnerOutcome> {
  const { tool, name = tool.name, args, signal } = inner;
  if (isAgent(tool)) throw new InnerFailure(`${name} is an agent, which runs only under a runner`, "not_run");
  const call = { id: newCallId(), name, args };
  const ctx = { ...outer, functionCallId: call.id, signal };
  // A context that a program made by hand may have no locals.
  const setting = { secrets: () => [...(tool.secrets?.() ?? []), ...secretsIn(ctx.locals ?? {})] };
  const outcome = await runInnerSteps(new CallSteps(planOf(tool, call, ctx, inner), ctx, setting));
  return outcome.kind === "value" ? outcome : { kind: "waiting", id: call.id };
}

import type { InnerCall, ToolContext } from "../core/context.js";
import { AdkError, isAdkError } from "../core/error.js";
import type { Json } from "../core/json.js";
import { newCallId } from "../session/new-event.js";
import { type CallPlan, type CallSetting, CallSteps } from "./call-steps.js";
import { executeTool } from "./execute.js";

/**
 * Makes a call from within the call of `ctx`. It rejects with an `AdkError` whose message a model may read, and whose
 * code is `invalid_arguments` when the arguments were at fault.
 */
export function callInner(call: InnerCall, ctx: ToolContext): Promise<Json> {
  return ctx.callTool?.(call) ?? runInnerCall(call, ctx, { secrets: () => call.tool.secrets?.() ?? [] });
}

/** The inner call shares the state, artifacts and steering of the outer one, whose event carries them. */
export async function runInnerCall(
  { tool, args, signal, defaultTimeoutMs }: InnerCall,
  outer: ToolContext,
  setting: CallSetting,
  onThrown?: () => void,
): Promise<Json> {
  const call = { id: newCallId(), name: tool.name, args };
  const ctx = { ...outer, functionCallId: call.id, signal };
  const plan: CallPlan<never> = {
    call,
    tool,
    execute: async (checked) => ({ kind: "value", value: await executeTool(tool, checked, ctx, defaultTimeoutMs) }),
  };
  const steps = new CallSteps(plan, ctx, setting);
  const outcome = await steps.run().catch((error: unknown) => {
    const code = !steps.started && isAdkError(error) ? error.code : undefined;
    const { message, failure } = steps.explain(error);
    if (failure === "threw") onThrown?.();
    throw new AdkError("tool", message, { code });
  });
  if (outcome.kind === "value") return outcome.value;
  throw new AdkError("tool", `${tool.name} needs a person's approval, which code cannot wait for, so it did not run`);
}

import type { InnerCall, ToolContext } from "../core/context.js";
import type { Json } from "../core/json.js";
import { checkArguments, executeTool, requireScopes } from "./invoke.js";

/**
 * Makes a call from within the call of `ctx`. It rejects with an `AdkError` whose message a model may read, and whose
 * code is `invalid_arguments` when the arguments were at fault.
 */
export async function callInner(call: InnerCall, ctx: ToolContext): Promise<Json> {
  if (ctx.callTool) return ctx.callTool(call);
  const { tool, args, signal, defaultTimeoutMs } = call;
  requireScopes(tool, ctx.scopes);
  return executeTool(tool, checkArguments(tool, args), { ...ctx, signal }, defaultTimeoutMs);
}

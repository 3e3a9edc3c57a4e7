import type { ToolContext } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Tool } from "../core/tool.js";
import { spansOf } from "../tracing/context.js";
import { validate } from "../values/validate.js";

// The three steps of every call, whether a model or Python makes it. Each throws when it fails.

export function requireScopes(tool: Tool, held: readonly string[] | undefined): void {
  const missing = held && tool.scopes?.filter((scope) => !held.includes(scope));
  if (missing?.length) {
    throw new AdkError("tool", `${tool.name} needs the scope ${missing.join(", ")}, which this run does not hold`);
  }
}

/** Returns a copy of the arguments, with their defaults. */
export function checkArguments(
  tool: Pick<Tool, "name" | "parameters" | "checksOwnArguments">,
  args: unknown,
): JsonObject {
  const checked = validate(tool.checksOwnArguments ? { type: "object" } : tool.parameters, args);
  if (!checked.ok)
    throw new AdkError("tool", `invalid arguments for ${tool.name}: ${checked.problem}`, { code: "invalid_arguments" });
  return checked.value as JsonObject;
}

/** Runs the tool and checks its result. `defaultTimeoutMs` holds when the tool sets no timeout of its own. */
export function executeTool(tool: Tool, args: JsonObject, ctx: ToolContext, defaultTimeoutMs?: number): Promise<Json> {
  const timeoutMs = tool.timeoutMs ?? defaultTimeoutMs;
  const spans = spansOf(ctx);
  if (!spans) return executeChecked(timeoutMs, tool, args, ctx);
  const isSandbox = tool.sandbox !== undefined;
  return spans.execution(tool, isSandbox, args, ctx, (traced) => executeChecked(timeoutMs, tool, args, traced));
}

async function executeChecked(
  timeoutMs: number | undefined,
  tool: Tool,
  args: JsonObject,
  ctx: ToolContext,
): Promise<Json> {
  const result = await (timeoutMs === undefined ? tool.execute(args, ctx) : executeWithin(timeoutMs, tool, args, ctx));
  const checked = validate(tool.response ?? {}, result ?? null);
  if (!checked.ok) throw new AdkError("tool", `${tool.name} returned an invalid result: ${checked.problem}`);
  return checked.value;
}

async function executeWithin(timeoutMs: number, tool: Tool, args: JsonObject, ctx: ToolContext): Promise<unknown> {
  const deadline = new AbortController();
  const signal = AbortSignal.any([ctx.signal, deadline.signal]);
  let giveUp = (): void => {};
  const expired = new Promise<never>((_, reject) => {
    giveUp = () => reject(signal.reason);
  });
  signal.addEventListener("abort", giveUp);
  const expire = (): void => deadline.abort(new AdkError("tool", `${tool.name} timed out after ${timeoutMs} ms`));
  const timer = setTimeout(expire, timeoutMs);
  try {
    return await Promise.race([tool.execute(args, { ...ctx, signal }), expired]);
  } finally {
    clearTimeout(timer);
    // A listener keeps the signal alive for the whole run, and would reject a promise that nobody awaits.
    signal.removeEventListener("abort", giveUp);
  }
}

import type { ToolContext } from "../core/context.js";
import { AdkError } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Tool } from "../core/tool.js";
import { onAbort } from "../values/on-abort.js";
import { validate } from "../values/validate.js";

/** The failure of a call that began and gave no usable result. Its message warns against simply making the call again. */
export class UnfinishedCall extends AdkError {
  constructor(what: string) {
    super("tool", `${what}; the call may have taken effect`);
  }
}

/** Runs the tool and checks its result. `defaultTimeoutMs` holds when the tool sets no timeout of its own. */
export async function executeTool(
  tool: Tool,
  args: JsonObject,
  ctx: ToolContext,
  defaultTimeoutMs?: number,
): Promise<Json> {
  const timeoutMs = tool.timeoutMs ?? defaultTimeoutMs;
  const result = await (timeoutMs === undefined ? tool.execute(args, ctx) : executeWithin(timeoutMs, tool, args, ctx));
  const checked = validate(tool.response ?? {}, result ?? null);
  if (!checked.ok) throw new UnfinishedCall(`${tool.name} returned an invalid result: ${checked.problem}`);
  return checked.value;
}

/** Only the deadline ends the wait. A cancelled run decides for itself how long it waits for a result. */
async function executeWithin(timeoutMs: number, tool: Tool, args: JsonObject, ctx: ToolContext): Promise<unknown> {
  const deadline = new AbortController();
  let signal: AbortSignal | undefined;
  const timed = {
    ...ctx,
    // Joining two signals costs more than a small call, and most tools never look.
    get signal() {
      signal ??= AbortSignal.any([ctx.signal, deadline.signal]);
      return signal;
    },
  };
  let timer: NodeJS.Timeout | undefined;
  const expired = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const failure = new UnfinishedCall(`${tool.name} timed out after ${timeoutMs} ms`);
      reject(failure);
      deadline.abort(failure);
    }, timeoutMs);
  });
  // The deadline of a call that nobody waits for must not keep the process alive.
  const stopWatching = onAbort(ctx.signal, () => timer?.unref());
  try {
    return await Promise.race([tool.execute(args, timed), expired]);
  } finally {
    clearTimeout(timer);
    stopWatching();
  }
}

import type { ToolContext } from "../core/context.js";
import { AdkError, type AdkErrorOptions, messageOf } from "../core/error.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Tool } from "../core/tool.js";
import { onAbort } from "../values/on-abort.js";
import { validate } from "../values/schema/validate.js";

export const MAY_HAVE_ACTED = "the call may have taken effect";

/** The failure of a call that began and gave no usable result. Its message warns against simply making the call again. */
export class UnfinishedCall extends AdkError {
  constructor(what: string, options?: AdkErrorOptions) {
    super("tool", `${what}; ${MAY_HAVE_ACTED}`, options);
  }
}

/** The failure of a call that `tool` gave up before it had sent anything. An end user may read its message. */
export class UnsentCall extends AdkError {
  constructor(
    readonly tool: string,
    { kind, message, code }: Pick<AdkError, "kind" | "message" | "code">,
  ) {
    super(kind, message, { code });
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
  const checked = tool.validateResult
    ? await tool.validateResult(result).catch((error: unknown) => {
        throw new UnfinishedCall(`the result of ${tool.name} could not be validated: ${messageOf(error)}`, {
          cause: error,
        });
      })
    : validate(tool.response ?? {}, result ?? null);
  if (!checked.ok) throw new UnfinishedCall(`${tool.name} returned an invalid result: ${checked.problem}`);
  return checked.value;
}

/** Only the deadline ends the wait. A cancelled run decides for itself how long it waits for a result. */
function executeWithin(timeoutMs: number, tool: Tool, args: JsonObject, ctx: ToolContext): unknown {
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
  const startMs = performance.now();
  const result = tool.execute(args, timed);
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return result;
  return new Promise((resolve, reject) => {
    const expire = (): void => {
      const failure = new UnfinishedCall(`${tool.name} timed out after ${timeoutMs} ms`);
      reject(failure);
      stopWatching();
      deadline.abort(failure);
    };
    const timer = setTimeout(expire, Math.max(timeoutMs - Math.floor(performance.now() - startMs), 1));
    // The deadline of a call that nobody waits for must not keep the process alive.
    const stopWatching = onAbort(ctx.signal, () => timer.unref());
    Promise.resolve(result)
      .then(resolve, reject)
      .finally(() => {
        clearTimeout(timer);
        stopWatching();
      });
  });
}

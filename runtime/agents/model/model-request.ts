import type { Content } from "../../core/content.js";
import type { OrNothing } from "../../core/hooks.js";
import type { LlmRequest, LlmResponse } from "../../core/llm.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { chainValue, firstValue } from "../../turn/run-hooks.js";
import { isRecord } from "../../values/json.js";

/** All of a request but its history. */
export type RequestHead = Omit<LlmRequest, "contents">;

/** The request as the `before_model` hooks leave it, and the reply that one of them gives in the model's place. */
export async function reviewRequest(
  run: AgentRun,
  head: RequestHead,
  contents: Content[],
): Promise<{ request: LlmRequest; replacement: LlmResponse | undefined }> {
  const { beforeModel = [] } = run.hooks ?? {};
  let editing = true;
  const request = requestOn(contents, structuredClone(head), () => editing);
  const replacement = await run.guard("a before_model hook", () =>
    firstValue(beforeModel, async (hook) => checkResponse(await hook(request, run.context))),
  );
  editing = false;
  return { request, replacement };
}

/** The reply as the `after_model` hooks leave it. */
export async function reviewResponse(run: AgentRun, response: LlmResponse): Promise<LlmResponse> {
  const { afterModel = [] } = run.hooks ?? {};
  const { content: _, ...ending } = response;
  const replaced = await run.guard("an after_model hook", () =>
    chainValue(afterModel, response, async (hook, value) => checkResponse(await hook(value, run.context))),
  );
  // Rewriting a reply that was cut does not make it whole, unless the hook says so.
  return { ...ending, ...replaced };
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
export function requestOn(live: Content[], head: RequestHead, editing?: () => boolean): LlmRequest {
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
    tools: head.tools,
    systemInstruction: head.systemInstruction,
    config: head.config,
  };
}

import type { Llm, LlmRequest } from "../../core/llm.js";
import { type ModelCallNotice, type ModelCallProgress, modelCalled } from "../../machine/channels.js";
import type { AgentRun } from "../../turn/agent-run.js";

/** Tells of a model call that begins now, if anyone listens. The caller keeps the progress up to date. */
export function announceCall(
  run: AgentRun,
  model: Llm,
  request: LlmRequest,
  purpose: ModelCallNotice["purpose"],
): ModelCallProgress | undefined {
  if (!modelCalled.hasSubscribers) return undefined;
  const { agentName: agent, branch, isolationScope } = run;
  const { store, key, id: invocationId, log } = run.invocation;
  const after = log.events.findLast(({ content }) => content)?.id;
  const progress = { startedAt: Date.now() / 1000, modelVersion: model.name };
  const notice: ModelCallNotice = {
    store,
    key,
    invocationId,
    agent,
    branch,
    isolationScope,
    after,
    purpose,
    request,
    progress,
  };
  modelCalled.publish(notice);
  return progress;
}

import { type AdkError, isAdkError } from "../../core/error.js";
import type { History } from "../../session/history/history.js";
import { jsonBytes } from "../../session/history/shorten.js";
import type { AgentRun } from "../../turn/agent-run.js";
import type { Offer } from "../calls/toolbox.js";
import { type Asking, askModel, type Reply } from "./ask-model.js";
import { renderInstruction } from "./instruction.js";
import { isRejection } from "./model-reply.js";
import type { RequestHead } from "./model-request.js";
import type { ModelAgentSetup } from "./model-setup.js";

/** No value in an instruction is cut below this. */
const LEAST_VALUE_BYTES = 1024;

/** The size to which the values in an agent's instruction had to be cut, so that later calls start from there. */
const valueLimits = new WeakMap<History, number>();

/** One model call with its hooks, on a history that is compacted if the model cannot take it. */
export async function callModel(
  agent: ModelAgentSetup,
  run: AgentRun,
  history: History,
  { declarations: tools, searchesWeb }: Offer,
): Promise<Reply> {
  const { settings, output } = agent;
  const config: RequestHead["config"] = output ? { ...settings, responseSchema: output.asked } : { ...settings };
  if (searchesWeb) config.webSearch = true;
  for (;;) {
    run.context.state.forgetReads();
    const { text, longestValue } = await renderInstruction(agent.instruction, run.context, valueLimits.get(history));
    run.context.state.forgetReads();
    try {
      return await askOnHistory(agent, run, history, { tools, systemInstruction: text, config });
    } catch (error) {
      // Only the model could change a value that is too large for it, so the session would fail for ever.
      const overflowed = isAdkError(error) && error.code === "context_overflow";
      if (!overflowed || longestValue < Math.max(4 * LEAST_VALUE_BYTES, jsonBytes(run.context.userContent)))
        throw error;
      valueLimits.set(history, Math.floor(longestValue / 4));
    }
  }
}

function askOnHistory(
  { model, limits }: ModelAgentSetup,
  run: AgentRun,
  history: History,
  head: RequestHead,
): Promise<Reply> {
  const call = { model, run, head, wasFiltered: history.wasFiltered };
  if (model.contextTokens !== undefined) return askCompacting(call, history, limits?.history);
  return askModel(call, history.contents(limits?.history)).catch((error: unknown) => {
    if (!isRejection(error)) throw error;
    return askCompacting(call, history, limits?.history, error);
  });
}

async function askCompacting(call: Asking, history: History, limit?: number, rejection?: AdkError): Promise<Reply> {
  const { askFitting } = await import("../compaction/fitting.js");
  return askFitting({ ...call, history, limit, ask: askModel.bind(undefined, call) }, rejection);
}

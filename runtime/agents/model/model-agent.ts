import type { Agent } from "../../core/agent.js";
import { functionCallsOf } from "../../core/content.js";
import { AdkError } from "../../core/error.js";
import type { Llm, ModelSettings } from "../../core/llm.js";
import type { AnyState } from "../../core/state.js";
import { asLlm, withFallbacks } from "../../models/as-llm.js";
import { webSearch } from "../../tools/built-in.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { DONE, type Outcome } from "../../turn/outcome.js";
import { resumeAs } from "../../turn/resume.js";
import { closeAbandonedCalls, dispatchCalls, pause, resumeCalls, standAmongCalls } from "../calls/dispatch.js";
import { Toolbox } from "../calls/toolbox.js";
import { checkLimit, commonFields } from "../common-fields.js";
import { settleAnswer } from "./answer.js";
import { parseInstruction } from "./instruction.js";
import { callModel } from "./model-call.js";
import type { ModelAgentOptions, ModelAgentSetup } from "./model-setup.js";
import { agentOutput } from "./output.js";

const DEFAULT_TURNS = 50;
const LEAST_LIMITS = [
  ["turns", 1],
  ["history", 1],
  ["resultBytes", 256],
] as const;

/** An agent that calls a model, and runs the tools that the model asks for, until the model answers. */
export function modelAgent<Output = unknown, S = AnyState>(options: ModelAgentOptions<S, Output>): Agent<Output, S> {
  const output = options.output && agentOutput(options.output, options.name);
  for (const [key, least] of LEAST_LIMITS) checkLimit(options.name, key, options.limits?.[key], least);
  const toolbox = new Toolbox(options.name, options.tools ?? [], options.transfer ?? []);
  const model = asLlm(options.model);
  const models = [...withFallbacks(model)];
  checkModels(options.name, models, options.settings, toolbox.knownTools.includes(webSearch));
  const setup = { ...options, model, instruction: parseInstruction(options.instruction), toolbox, output };
  return {
    ...commonFields(options, (run) => runAlone(setup, run)),
    get subAgents() {
      return [...toolbox.agentTools, ...toolbox.transferTargets];
    },
    get transferTargets() {
      return toolbox.transferTargets;
    },
    response: output?.response ?? { type: "string" },
    saveAs: options.saveAs,
    ...(output && { parseOutput: async (text) => Object(await output.read(text)).parsed }),
    knownTools: toolbox.knownTools,
    secrets: () => [...models.flatMap((one) => one.secrets?.() ?? []), ...toolbox.secrets()],
    close: () => toolbox.close(),
    forgetSession: (key) => toolbox.forgetSession(key),
  };
}

/** A fallback is checked for its settings too, since its first call may be in the middle of an outage. */
function checkModels(
  agentName: string,
  models: readonly Llm[],
  settings: ModelSettings = {},
  webSearch: boolean,
): void {
  for (const [index, model] of models.entries()) {
    const problem = model.problemWith?.(index === 0 ? { webSearch } : { ...settings, webSearch });
    if (problem)
      throw new AdkError(
        "config",
        `"${agentName}" cannot ${index === 0 ? "use" : "fall back to"} ${model.name}: ${problem}`,
      );
  }
}

/** Two runs at once in one conversation would interleave their calls, and no provider takes such a history. */
async function runAlone(agent: ModelAgentSetup, run: AgentRun): Promise<Outcome> {
  const { speaking } = run.invocation;
  const place = JSON.stringify([run.agentName, run.branch, run.isolationScope]);
  if (speaking.has(place))
    throw new AdkError("agent", `"${agent.name}" is already running in this conversation; await that run first`);
  speaking.add(place);
  try {
    if (!run.resume) await closeAbandonedCalls(run);
    return await runModelAgent(agent, run);
  } finally {
    speaking.delete(place);
  }
}

async function runModelAgent(agent: ModelAgentSetup, run: AgentRun): Promise<Outcome> {
  const history = run.history(agent.history === "none", agent.limits?.resultBytes);
  const cap = agent.limits?.turns ?? DEFAULT_TURNS;
  let corrections = 0;
  const resume = resumeAs("calls", run.resume);
  let outcome = resume && (await resumeCalls(run, await agent.toolbox.offer(run), resume));

  while (!outcome && !run.invocation.ended) {
    run.surroundings.cancellation.throwIfCancelled();
    if (run.isHandingOver) return pause(run, [], {});
    if (run.turns >= cap) {
      throw new AdkError(
        "agent",
        `"${agent.name}" reached its cap of ${cap} turns without an answer; raise limits.turns if it needs more`,
      );
    }
    run.turns++;
    const offer = await agent.toolbox.offer(run);
    const reply = await callModel(agent, run, history, offer);
    standAmongCalls(run, {});
    const calls = functionCallsOf(reply.draft.content);
    if (calls.length > 0) {
      corrections = 0;
      await run.emit(reply.draft);
      outcome = await dispatchCalls(run, offer, calls);
    } else if (await settleAnswer(agent, run, reply, corrections++)) {
      outcome = DONE;
    }
  }
  return outcome ?? DONE;
}

import type { Agent, AgentOptions } from "../core/agent.js";
import { functionCallsOf } from "../core/content.js";
import { AdkError } from "../core/error.js";
import type { JsonSchema } from "../core/json-schema.js";
import type { Llm, ModelSettings } from "../core/llm.js";
import type { AnyState } from "../core/state.js";
import type { ToolSource } from "../core/tool.js";
import type { AgentRun } from "../turn/agent-run.js";
import { DONE, type Outcome } from "../turn/outcome.js";
import { checkSchema } from "../values/keywords.js";
import { settleAnswer } from "./answer.js";
import { commonFields } from "./common-fields.js";
import { closeAbandonedCalls, dispatchCalls, resumeCalls } from "./dispatch.js";
import { type Instruction, parseInstruction } from "./instruction.js";
import { callModel } from "./model-call.js";
import { Toolbox } from "./toolbox.js";

const DEFAULT_TURNS = 50;

export interface ModelAgentOptions<S = AnyState> extends AgentOptions<S> {
  readonly model: Llm;
  /** May hold `{key}`, `{key?}` and `{artifact.name}`. */
  readonly instruction: string;
  readonly settings?: ModelSettings | undefined;
  /** An agent among them is called as a tool. */
  readonly tools?: readonly ToolSource[] | undefined;
  /** A function, for agents that transfer to each other. */
  readonly transfer?: readonly Agent[] | (() => readonly Agent[]) | undefined;
  readonly output?: JsonSchema | undefined;
  /** The state key that gets the answer: the validated `output`, or else the text. */
  readonly saveAs?: string | undefined;
  readonly history?: "all" | "none" | undefined;
  readonly limits?: AgentLimits | undefined;
}

export interface AgentLimits {
  /** The most model calls in one run of the agent. Default: 50. */
  readonly turns?: number | undefined;
  /** How many of the latest messages the model sees. Default: all. */
  readonly history?: number | undefined;
}

/** A model agent's options, ready for its loop. */
export interface ModelAgentSetup extends Omit<ModelAgentOptions, "instruction" | "hooks"> {
  readonly instruction: Instruction;
  readonly toolbox: Toolbox;
}

/** An agent that calls a model, and runs the tools that the model asks for, until the model answers. */
export function modelAgent<Output = unknown, S = AnyState>(options: ModelAgentOptions<S>): Agent<Output, S> {
  if (options.output) checkSchema(options.output, `the output of "${options.name}"`);
  checkLimits(options.name, options.limits);
  const toolbox = new Toolbox(options.name, options.tools ?? [], options.transfer ?? []);
  const setup = { ...options, instruction: parseInstruction(options.instruction), toolbox };
  return {
    ...commonFields(options, (run) => runAlone(setup, run)),
    get subAgents() {
      return [...toolbox.agentTools, ...toolbox.transferTargets];
    },
    get transferTargets() {
      return toolbox.transferTargets;
    },
    knownTools: toolbox.knownTools,
    secrets: () => [...(options.model.secrets?.() ?? []), ...toolbox.secrets()],
    close: () => toolbox.close(),
    forgetSession: (key) => toolbox.forgetSession(key),
  };
}

function checkLimits(agentName: string, { turns, history }: AgentLimits = {}): void {
  for (const [key, limit = 1] of Object.entries({ turns, history })) {
    if (limit >= 1 && Math.floor(limit) === limit) continue;
    throw new AdkError("config", `limits.${key} of "${agentName}" must be a whole number of at least 1`);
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
  const history = run.history(agent.history === "none");
  const cap = agent.limits?.turns ?? DEFAULT_TURNS;
  let corrections = 0;
  let outcome = run.resume && (await resumeCalls(run, await agent.toolbox.offer(run), run.resume));

  while (!outcome && !run.invocation.ended) {
    run.surroundings.cancellation.throwIfCancelled();
    if (run.turns >= cap) {
      throw new AdkError(
        "agent",
        `"${agent.name}" reached its cap of ${cap} turns without an answer; raise limits.turns if it needs more`,
      );
    }
    run.turns++;
    const offer = await agent.toolbox.offer(run);
    const reply = await callModel(agent, run, history, offer.declarations);
    const calls = functionCallsOf(reply.content);
    if (calls.length > 0) {
      await run.emit(reply);
      outcome = await dispatchCalls(run, offer, calls);
    } else if (await settleAnswer(agent, run, reply, corrections++)) {
      outcome = DONE;
    }
  }
  return outcome ?? DONE;
}

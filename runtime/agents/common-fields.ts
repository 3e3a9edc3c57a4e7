import { type Agent, type AgentOptions, BEHAVIOUR } from "../core/agent.js";
import { AdkError } from "../core/error.js";
import { USER } from "../core/event.js";
import type { Hooks } from "../core/hooks.js";
import type { Behaviour } from "../turn/agent-run.js";
import { withinTokenLimits } from "./token-limit.js";

type CommonFields = Pick<Agent, "name" | "description" | "hooks" | "stateSchema" | "limits" | typeof BEHAVIOUR>;

/** The fields that every kind of agent has. */
export function commonFields<S>(options: AgentOptions<S>, behaviour: Behaviour): CommonFields {
  const { name, description = "", hooks, stateSchema, limits } = options;
  if (name === USER || !/^[^/:]+$/.test(name)) {
    throw new AdkError(
      "config",
      `an agent cannot be named ${JSON.stringify(name)}: a name is not "user" and has no "/" or ":"`,
    );
  }
  checkLimit(name, "tokens", limits?.tokens, 1);
  // The state's type is the author's promise, which the state schema keeps at run time.
  return {
    name,
    description,
    hooks: hooks as Hooks | undefined,
    stateSchema,
    limits,
    [BEHAVIOUR]: withinTokenLimits(behaviour),
  };
}

export function checkLimit(agentName: string, key: string, limit: number | undefined, least: number): void {
  if (limit === undefined || (limit >= least && Math.floor(limit) === limit)) return;
  throw new AdkError("config", `limits.${key} of "${agentName}" must be a whole number of at least ${least}`);
}

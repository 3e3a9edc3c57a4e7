import { loopAgent, parallelAgent, sequenceAgent } from "../agents/workflow.js";
import type { Agent, AgentOptions } from "../core/agent.js";
import { AdkError } from "../core/error.js";
import type { Tool } from "../core/tool.js";
import type { WorkflowDeclaration } from "./declaration.js";

/** The other parts of the app, by name. */
export interface Parts {
  agent(name: string): Agent;
  /** A function or, with `api`, one of that API's operations. */
  tool(name: string, api?: string): Tool;
}

export function declaredWorkflow(common: AgentOptions, declared: WorkflowDeclaration, parts: Parts): Agent {
  const agentsOf = (names: readonly string[]): Agent[] => names.map((name) => parts.agent(name));
  switch (declared.kind) {
    case "sequence":
      return sequenceAgent({ ...common, agents: agentsOf(declared.agents) });
    case "parallel":
      return parallelAgent({ ...common, agents: agentsOf(declared.agents) });
    case "loop":
      return loopAgent({ ...common, agents: agentsOf(declared.agents), maxRounds: declared.maxRounds });
    default:
      throw new AdkError("config", `a ${declared.kind} agent cannot be run`);
  }
}

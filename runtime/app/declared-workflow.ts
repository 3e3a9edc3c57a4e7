import { callAgent } from "../agents/workflows/call-agent.js";
import { mapAgent } from "../agents/workflows/map-agent.js";
import { switchAgent } from "../agents/workflows/switch-agent.js";
import { loopAgent, parallelAgent, sequenceAgent } from "../agents/workflows/workflow.js";
import type { Agent, AgentOptions } from "../core/agent.js";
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
      return loopAgent({ ...declared, ...common, agents: agentsOf(declared.agents) });
    case "call":
      return callAgent({ ...declared, ...common, tool: parts.tool(declared.tool, declared.api) });
    case "map":
      return mapAgent({ ...declared, ...common, agent: parts.agent(declared.agent) });
    case "switch":
      return switchAgent({
        ...common,
        by: declared.by,
        cases: Object.fromEntries(Object.entries(declared.cases).map(([value, name]) => [value, parts.agent(name)])),
        default: declared.default === undefined ? undefined : parts.agent(declared.default),
      });
  }
}

import type { Agent } from "../core/agent.js";
import type { JsonSchema } from "../core/json-schema.js";
import type { ToolDeclaration } from "../core/tool.js";

/** An agent that is called as a tool. It shares the state, and has a conversation of its own. */
export interface AgentTool extends ToolDeclaration {
  readonly agent: Agent;
}

export const AGENT_PARAMETERS: JsonSchema = {
  type: "object",
  properties: { request: { type: "string", description: "All that the agent needs to know: it sees nothing else." } },
  required: ["request"],
  additionalProperties: false,
};

export function agentTool(agent: Agent): AgentTool {
  return { name: agent.name, description: agent.description, parameters: AGENT_PARAMETERS, agent };
}

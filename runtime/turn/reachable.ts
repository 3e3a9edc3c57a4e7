import type { Agent } from "../core/agent.js";
import { AdkError } from "../core/error.js";

/** `root` and all that it can reach, by name. */
export function agentsFrom(root: Agent, next: (agent: Agent) => readonly Agent[]): Map<string, Agent> {
  const agents = new Map([[root.name, root]]);
  for (const agent of agents.values()) {
    for (const reached of next(agent)) {
      if ((agents.get(reached.name) ?? reached) !== reached)
        throw new AdkError("config", `two agents are named "${reached.name}"`);
      agents.set(reached.name, reached);
    }
  }
  return agents;
}

import { parseInstruction } from "../../../runtime/agents/model/instruction.js";
import type { AgentSpec, Spec } from "../../ir.js";
import { edgesOf, saveKeyOf, toolsOf } from "../../ir-queries.js";
import { markdownCode as code } from "../escape.js";
import { apiGrants } from "./apis.js";
import { type Grant, grant, withOrigin } from "./grant.js";
import { modelGrants } from "./models.js";
import { agentGrant, toolGrants } from "./tools.js";

export function summaryOf(agent: AgentSpec): string {
  switch (agent.kind) {
    case "model":
      return `Calls a model, which sees ${agent.history === "none" ? "only the user's message and its own calls" : "the conversation"}.`;
    case "sequence":
      return "Runs agents in order.";
    case "parallel":
      return "Runs agents at once.";
    case "loop": {
      const until = agent.until === undefined ? "" : ` until ${code(agent.until)}`;
      return `Repeats agents${until}, for at most ${agent.maxRounds} ${agent.maxRounds === 1 ? "round" : "rounds"}.`;
    }
    case "call":
      return `Calls ${code(agent.tool)}, with no model.`;
    case "map":
      return `Runs an agent for each item of ${code(agent.over)}.`;
    case "switch":
      return `Runs one agent, chosen by ${code(agent.by)}.`;
    case "custom":
      return "Runs a handler, which may start any agent of this spec.";
  }
}

/** What an agent itself may do. The agents that it starts have grants of their own. */
export function grantsOf(name: string, agent: AgentSpec, spec: Spec): Grant[] {
  // An agent that only code can call is among its sandbox's grants.
  const tools = new Set(toolsOf(agent, spec));
  const starts = edgesOf(name, spec)
    .filter(({ kind, to }) => kind !== "tool" || tools.has(to))
    .map(({ kind, to }) => agentGrant(kind, to));
  const hooks = [...new Set(Object.values(agent.hooks ?? {}).flat())].map((hook) =>
    grant("run", `the hook ${code(hook)}`),
  );
  const key = saveKeyOf(agent);
  const saves = key === undefined ? [] : [grant("save to", `the state key ${code(key)}`)];
  return withOrigin(spec, "agents", name, [...grantsOfKind(name, agent, spec), ...saves, ...starts, ...hooks]);
}

function grantsOfKind(name: string, agent: AgentSpec, spec: Spec): Grant[] {
  if (agent.kind === "custom")
    return [grant("run", `the handler ${code(name)}`), grant("start", "**any agent** of this spec")];
  if (agent.kind === "call") {
    const { tool, api = "" } = agent;
    const declared = spec.apis.get(api);
    return declared ? withOrigin(spec, "apis", api, apiGrants(api, declared, tool)) : toolGrants(tool, spec);
  }
  if (agent.kind !== "model") return [];
  const inserted = parseInstruction(agent.instruction).flatMap((piece) =>
    typeof piece === "string" ? [] : [`the ${piece.source === "state" ? "state key" : "artifact"} ${code(piece.name)}`],
  );
  return [
    ...modelGrants(agent.model, spec),
    ...[...new Set(inserted)].map((what) => grant("see", what)),
    ...(agent.tools ?? []).flatMap((tool) => toolGrants(tool, spec)),
  ];
}

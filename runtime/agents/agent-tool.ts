import type { Agent } from "../core/agent.js";
import { content, type FunctionCall } from "../core/content.js";
import type { JsonSchema } from "../core/json-schema.js";
import type { Position } from "../core/position.js";
import type { ToolDeclaration } from "../core/tool.js";
import type { CallValue } from "../tools/call-steps.js";
import type { AgentRun } from "../turn/agent-run.js";
import { LastAnswer } from "../turn/last-answer.js";
import type { Paused } from "../turn/outcome.js";
import { pausedInside, resumeAs } from "../turn/resume.js";

/** An agent that a model calls as a tool. It shares the state, and has a conversation of its own. */
export interface AgentTool extends ToolDeclaration {
  readonly agent: Agent;
}

const PARAMETERS: JsonSchema = {
  type: "object",
  properties: { request: { type: "string", description: "All that the agent needs to know: it sees nothing else." } },
  required: ["request"],
  additionalProperties: false,
};

export function agentTool(agent: Agent): AgentTool {
  return { name: agent.name, description: agent.description, parameters: PARAMETERS, agent };
}

/** The agent's `output` if it has one, and otherwise its last words. */
export async function callAgent(
  run: AgentRun,
  agent: Agent,
  call: FunctionCall,
  position: Position | undefined,
): Promise<Paused | CallValue> {
  const resume = resumeAs("agent_call", position);
  const { events } = run.invocation.log;
  const since = resume?.since ?? events.length;
  const answer = new LastAnswer(events.slice(since), call.id);
  const isolation = { callId: call.id, request: content("user", String(call.args.request)), since };
  const outcome = await run.runChild(agent, resume && pausedInside(resume, agent), {
    isolation,
    inLoop: false,
    answer,
  });
  if (outcome.kind === "paused") {
    return {
      ...outcome,
      position: { kind: "agent_call", agent: run.agentName, since, inner: { [agent.name]: outcome.position } },
    };
  }
  const { text, output } = answer.value;
  return { kind: "value", value: output === undefined ? text : output };
}

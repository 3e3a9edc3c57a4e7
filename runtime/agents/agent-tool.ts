import type { Agent } from "../core/agent.js";
import { content, type FunctionCall } from "../core/content.js";
import type { Position } from "../core/position.js";
import type { CallValue } from "../tools/call-steps.js";
import type { AgentRun, Surroundings } from "../turn/agent-run.js";
import { LastAnswer } from "../turn/last-answer.js";
import type { Paused } from "../turn/outcome.js";
import { pausedInside, resumeAs } from "../turn/resume.js";

/** The agent's `output` if it has one, and otherwise its last words. */
export async function callAgent(
  run: AgentRun,
  agent: Agent,
  call: FunctionCall,
  position: Position | undefined,
  changes?: Pick<Surroundings, "cancellation" | "enclosing">,
): Promise<Paused | CallValue> {
  const resume = resumeAs("agent_call", position);
  const { events } = run.invocation.log;
  const since = resume?.since ?? events.length;
  const answer = new LastAnswer(events.slice(since), call.id);
  const isolation = { callId: call.id, request: content("user", String(call.args.request)), since };
  const outcome = await run.runChild(agent, resume && pausedInside(resume, agent), {
    ...changes,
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

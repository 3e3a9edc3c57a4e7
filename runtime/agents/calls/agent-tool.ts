import type { Agent } from "../../core/agent.js";
import { content, type FunctionCall } from "../../core/content.js";
import type { Position } from "../../core/position.js";
import type { CallValue } from "../../tools/call-steps.js";
import type { AgentRun, Surroundings } from "../../turn/agent-run.js";
import { LastAnswer } from "../../turn/last-answer.js";
import type { Paused } from "../../turn/outcome.js";
import { pausedInside, resumeAs } from "../../turn/resume.js";

/** Runs an agent for one call of it, in a conversation of its own. */
export async function runAsTool(
  run: AgentRun,
  agent: Agent,
  call: FunctionCall,
  position: Position | undefined,
  changes?: Pick<Surroundings, "cancellation" | "enclosing" | "cannotHandOver">,
): Promise<Paused | CallValue> {
  const resume = resumeAs("agent_call", position);
  const answer = new LastAnswer(resume ? run.invocation.log.places.eventsOf(call.id) : [], call.id);
  const isolation = { scope: call.id, request: content("user", String(call.args.request)) };
  const outcome = await run.runChild(
    agent,
    resume && pausedInside(resume, agent),
    {
      ...changes,
      isolation,
      inLoop: false,
      answer,
    },
    call.id,
  );
  if (outcome.kind === "paused") {
    return {
      ...outcome,
      position: { kind: "agent_call", agent: run.agentName, inner: { [agent.name]: outcome.position } },
    };
  }
  return { kind: "value", value: answer.result };
}

import { content, textOf } from "../core/content.js";
import { AdkError, messageOf } from "../core/error.js";
import type { EventDraft } from "../core/event.js";
import type { JsonSchema } from "../core/json-schema.js";
import type { AgentRun } from "../turn/agent-run.js";
import { type Validated, validate } from "../values/validate.js";
import type { ModelAgentSetup } from "./model-agent.js";

const MAX_CORRECTIONS = 2;

/** Publishes a reply that holds no call. Returns false when the model has been asked to correct it. */
export async function settleAnswer(
  agent: ModelAgentSetup,
  run: AgentRun,
  reply: EventDraft,
  corrections: number,
): Promise<boolean> {
  const text = textOf(reply.content);
  const answer: Validated = agent.output ? parseOutput(agent.output, text) : { ok: true, value: text };
  if (answer.ok) {
    if (agent.saveAs !== undefined && text.trim() !== "") run.context.state.update(agent.saveAs, () => answer.value);
    await run.emit(agent.output ? { ...reply, output: answer.value } : reply);
    return true;
  }
  await run.emit({ ...reply, turnComplete: false });
  if (corrections >= MAX_CORRECTIONS) {
    throw new AdkError(
      "model",
      `"${agent.name}" gave no valid output after ${MAX_CORRECTIONS} corrections: ${answer.problem}`,
    );
  }
  const request = `That answer is not valid: ${answer.problem}. Reply with only JSON that fits this schema: ${JSON.stringify(agent.output)}`;
  await run.emit({ content: content("user", request) });
  return false;
}

function parseOutput(schema: JsonSchema, text: string): Validated {
  // Models that cannot be held to a schema often fence their JSON as Markdown.
  const json = text.trim().replace(/^```(?:json)?\n(.*)```$/s, "$1");
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    return { ok: false, problem: `it is not JSON (${messageOf(error)})` };
  }
  return validate(schema, value);
}

import { content, textOf } from "../../core/content.js";
import { AdkError } from "../../core/error.js";
import type { EventDraft } from "../../core/event.js";
import type { JsonSchema } from "../../core/json-schema.js";
import type { AgentRun } from "../../turn/agent-run.js";
import type { Reply } from "./ask-model.js";
import type { ModelAgentSetup } from "./model-setup.js";
import type { ReadOutput } from "./output.js";

const MAX_CORRECTIONS = 2;

/** A mistake that the model can mend. */
interface Slip {
  /** What the agent failed to give, for the error. */
  readonly lacking: string;
  readonly problem: string;
  /** What the model is told. */
  readonly request: string;
}

/** Publishes a reply that holds no call. Returns false when the model has been asked to correct it. */
export async function settleAnswer(
  agent: ModelAgentSetup,
  run: AgentRun,
  reply: Reply,
  corrections: number,
): Promise<boolean> {
  const { draft } = reply;
  const text = textOf(draft.content);
  const { output } = agent;
  const answer: ReadOutput = output
    ? await run.guard("the output schema", () => output.read(text))
    : { ok: true, value: text };
  const slip = slipOfReply(reply) ?? (answer.ok ? undefined : invalidOutput(answer.problem, output?.asked));
  if (slip) {
    await askAgain(run, draft, slip, corrections);
  } else if (answer.ok) {
    if (agent.saveAs !== undefined && text.trim() !== "") run.context.state.save(agent.saveAs, answer.value);
    run.standAtEnd();
    await run.emit(output ? { ...draft, output: answer.value } : draft);
    if (answer.parsed !== undefined) run.surroundings.answer.noteParsed(answer.value, answer.parsed);
  }
  return !slip;
}

async function askAgain(run: AgentRun, draft: EventDraft, slip: Slip, corrections: number): Promise<void> {
  await run.emit({ ...draft, turnComplete: false });
  if (corrections >= MAX_CORRECTIONS) {
    const message = `"${run.agentName}" gave no ${slip.lacking} after ${MAX_CORRECTIONS} corrections: ${slip.problem}`;
    throw new AdkError("model", message);
  }
  await run.emit({ content: content("user", slip.request) });
}

function slipOfReply({ slip, finishMessage }: Reply): Slip | undefined {
  if (slip === "malformed") {
    const problem = `the call could not be read${finishMessage ? ` (${finishMessage.slice(0, 500)})` : ""}`;
    return {
      lacking: "valid call",
      problem,
      request: `No tool ran, since ${problem}. Make the call again, or answer.`,
    };
  }
  return (
    slip && {
      lacking: "answer",
      problem: "its reply was empty",
      request: "Your reply was empty. Give your answer now.",
    }
  );
}

function invalidOutput(problem: string, schema: JsonSchema | undefined): Slip {
  const request = `That answer is not valid: ${problem}. Reply with only JSON that fits this schema: ${JSON.stringify(schema)}`;
  return { lacking: "valid output", problem, request };
}

import { functionCallsOf } from "../core/content.js";
import type { EventDraft } from "../core/event.js";
import { createEvent } from "../session/new-event.js";
import { closingDraft, type NoResult } from "../session/unanswered.js";
import type { Invocation } from "./invocation.js";

/** Commits an event of the turn itself, which no agent run writes and no reader is handed. */
export function record(
  invocation: Invocation,
  agentName: string,
  draft: EventDraft,
  runId = invocation.id,
): Promise<void> {
  const author = { agentName, branch: undefined, isolationScope: undefined };
  return invocation.commit(createEvent(runId, author, draft));
}

export async function closeOpenCalls(invocation: Invocation, reasonFor: (id: string) => NoResult): Promise<void> {
  const { log } = invocation;
  const askedIn = new Set(Array.from(log.openCalls.values(), ({ event }) => event));
  for (const { invocationId, author, branch, isolationScope, content } of askedIn) {
    const calls = functionCallsOf(content).filter(({ id }) => log.openCalls.has(id));
    const draft = closingDraft(calls, (id) => log.whyNoResult(id, reasonFor(id)));
    const event = createEvent(invocationId, { agentName: author, branch, isolationScope }, draft);
    await invocation.commit(event);
    void invocation.sink(event);
  }
}

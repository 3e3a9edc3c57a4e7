import { randomUUID } from "node:crypto";
import type { Part } from "../../../../core/content.js";
import type { Event, EventActions } from "../../../../core/event.js";
import { emptyActions } from "../../../../session/new-event.js";
import { LOST } from "../../../../session/unanswered.js";
import { compact, getOwn } from "../../../../values/json.js";
import { isSameVoice, type Pair, pairsIn } from "./call-pairs.js";

/**
 * The events as the runtime would have logged them: each call has an id that is unique in the store, and one result,
 * which its own agent gives before it speaks again.
 */
export function withPairedCalls(events: readonly Event[]): Event[] {
  const pairs = pairsIn(events);
  const newIds = new Map<string, string>();
  const open = new Set<Pair>();
  const log: Event[] = [];
  const add = (event: Event, changes: Pick<Event, "actions"> & { content: Event["content"] }): void => {
    const scope = event.isolationScope;
    log.push(compact<Event>({ ...event, ...changes, isolationScope: scope && (newIds.get(scope) ?? scope) }));
  };
  const answer = (event: Event, answered: readonly Pair[], attachments: readonly Part[] = []): void => {
    for (const pair of answered) open.delete(pair);
    const parts = [...answered.map(resultOf), ...attachments];
    add(event, { content: { role: "tool", parts }, actions: withFailures(event.actions, answered) });
  };
  const answerApart = (pair: Pair, timestamp: number): void => {
    const { invocationId, author, branch, isolationScope } = pair.caller;
    const event = {
      id: randomUUID(),
      invocationId,
      author,
      timestamp,
      branch,
      isolationScope,
      actions: emptyActions(),
    };
    answer(compact<Event>(event), [pair]);
  };

  for (const event of events) {
    const { role, parts } = event.content ?? { role: "model", parts: [] };
    const answered = parts
      .flatMap((part) => (part.functionResponse && pairs.get(part)) || [])
      .filter((pair) => open.has(pair));
    const rest = parts.filter((part) => !(part.functionResponse && pairs.has(part)));
    const makesCalls = rest.some((part) => pairs.has(part));
    const said = rest.map((part) => spoken(part, pairs.get(part), event));
    if (answered.length > 0 && !makesCalls && answered.every(({ caller }) => isSameVoice(caller, event))) {
      answer(event, answered, said);
      continue;
    }
    for (const pair of open) {
      const isDue = answered.includes(pair) || (said.length > 0 && isSameVoice(pair.caller, event));
      if (isDue) answerApart(pair, event.timestamp);
    }
    const content = said.length > 0 ? { role: makesCalls ? "model" : role, parts: said } : undefined;
    add(event, { content, actions: withFailures(event.actions, []) });
    for (const pair of rest.flatMap((part) => pairs.get(part) ?? [])) {
      open.add(pair);
      newIds.set(pair.givenId, pair.id);
    }
  }
  for (const pair of open) answerApart(pair, log.at(-1)?.timestamp ?? 0);
  return log;
}

function resultOf({ id, name, response = { error: LOST.message } }: Pair): Part {
  return { functionResponse: { id, name, response } };
}

/** A call gets its new id. A result that answers no call, or a call that no agent made, is told as text. */
function spoken(part: Part, pair: Pair | undefined, { actions }: Event): Part {
  const { functionCall: call, functionResponse: result } = part;
  if (call) {
    return pair
      ? { functionCall: { ...call, id: pair.id } }
      : { text: `Called ${call.name} with ${JSON.stringify(call.args)}` };
  }
  if (!result) return part;
  // As text, a thrown message could no longer be kept from an end user.
  const threw = getOwn(actions.failedCalls, result.id) === "threw";
  return { text: `Result of ${result.name || "a call"}: ${threw ? "it failed" : JSON.stringify(result.response)}` };
}

/** The actions, with the failures of these calls under their new ids, and no others. */
function withFailures(actions: EventActions, answered: readonly Pair[]): EventActions {
  const failed = answered.flatMap(({ id, failure }) => (failure ? [[id, failure] as const] : []));
  return compact<EventActions>({ ...actions, failedCalls: failed.length > 0 ? Object.fromEntries(failed) : undefined });
}

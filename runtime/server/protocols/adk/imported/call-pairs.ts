import type { FunctionResponse, Part } from "../../../../core/content.js";
import { type CallFailure, type Event, USER } from "../../../../core/event.js";
import { newCallId } from "../../../../session/new-event.js";
import { getOwn } from "../../../../values/json.js";

/** An imported call under its new id, and the result that was found for it. */
export interface Pair {
  readonly id: string;
  readonly name: string;
  readonly givenId: string;
  readonly caller: Event;
  response?: FunctionResponse["response"];
  failure: CallFailure | undefined;
}

/** Maps each part that is a call, or a call's first result, to its pair. */
export function pairsIn(events: readonly Event[]): Map<Part, Pair> {
  const pairs = new Map<Part, Pair>();
  const waiting: Pair[] = [];
  for (const event of events) {
    for (const part of event.content?.parts ?? []) {
      const { functionCall: call, functionResponse: result } = part;
      if (call && event.author !== USER) {
        const pair: Pair = {
          id: newCallId(),
          name: call.name,
          givenId: call.id,
          caller: event,
          failure: "lost",
        };
        waiting.push(pair);
        pairs.set(part, pair);
      }
      const pair = result && callOf(result, event, waiting);
      if (!pair) continue;
      waiting.splice(waiting.lastIndexOf(pair), 1);
      pair.response = result.response;
      pair.failure = getOwn(event.actions.failedCalls, result.id);
      pairs.set(part, pair);
    }
  }
  return pairs;
}

/** Ids may be missing or used again, so among the calls that fit, a result answers the first of the latest reply. */
function callOf({ id, name }: FunctionResponse, event: Event, waiting: readonly Pair[]): Pair | undefined {
  const byId = waiting.filter((pair) => pair.givenId === id && (pair.name === name || (id !== "" && name === "")));
  const fitting = byId.length > 0 ? byId : waiting.filter((pair) => pair.name === name && !(id && pair.givenId));
  const own = fitting.filter(({ caller }) => isSameVoice(caller, event));
  const candidates = own.length > 0 ? own : fitting;
  return candidates.find(({ caller }) => caller === candidates.at(-1)?.caller);
}

/** Whether one agent wrote both events, in one place of the run. */
export function isSameVoice(one: Event, other: Event): boolean {
  return one.author === other.author && one.branch === other.branch && one.isolationScope === other.isolationScope;
}

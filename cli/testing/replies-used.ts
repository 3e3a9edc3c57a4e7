import { isDeepStrictEqual } from "node:util";
import { functionCallsOf, textOf } from "../../runtime/core/content.js";
import { type Event, USER } from "../../runtime/core/event.js";
import type { Script, ScriptedReply } from "../../runtime/models/scripted.js";
import { getOwn } from "../../runtime/values/json.js";
import { isModelReply } from "./recording.js";

/** A model's reply, its index among the events, and how many its agent had given before it. */
interface GivenReply {
  readonly event: Event;
  readonly index: number;
  readonly earlier: number;
}

/**
 * How many of each agent's replies a session has had. The script may have begun at any of its messages. One that does not
 * start with the replies given since one of them is a new script, of which none is used.
 */
export function repliesUsed(script: Script, events: readonly Event[]): ReadonlyMap<string, number> {
  const used = new Map<string, number>();
  const replies = events.flatMap((event, index): GivenReply[] =>
    isModelReply(event) ? [{ event, index, earlier: count(used, event.author) }] : [],
  );
  const skipped = new Map<string, number>();
  let stray: GivenReply | undefined;
  for (const [start, event] of events.entries()) {
    if (isModelReply(event)) count(skipped, event.author);
    if (!isMessage(event)) continue;
    const strays = ({ event: given, index, earlier }: GivenReply): boolean => {
      if (index < start) return false;
      const reply = getOwn(script, given.author)?.[earlier - (skipped.get(given.author) ?? 0)];
      return !reply || !gives(reply, given);
    };
    // The latest reply that rules out one start mostly rules out the next ones too, so it is tried first.
    if (!stray || !strays(stray)) stray = replies.findLast(strays);
    if (!stray) return new Map([...used].map(([agent, all]) => [agent, all - (skipped.get(agent) ?? 0)]));
  }
  return new Map();
}

export function isMessage({ author, content }: Event): boolean {
  return author === USER && content !== undefined;
}

/** Adds one to an agent's count, and gives the count as it was. */
function count(counts: Map<string, number>, agent: string): number {
  const before = counts.get(agent) ?? 0;
  counts.set(agent, before + 1);
  return before;
}

function gives(reply: ScriptedReply, { content }: Event): boolean {
  const made = functionCallsOf(content).map(({ name, args }) => [name, args]);
  if ("echo" in reply) return made.length === 0;
  if ("text" in reply) return made.length === 0 && reply.text === textOf(content);
  const scripted = ("calls" in reply ? reply.calls : [reply]).map(({ call, args = {} }) => [call, args]);
  return isDeepStrictEqual(made, JSON.parse(JSON.stringify(scripted)));
}

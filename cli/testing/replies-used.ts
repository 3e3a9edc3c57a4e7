import { isDeepStrictEqual } from "node:util";
import { functionCallsOf, textOf } from "../../runtime/core/content.js";
import { type Event, USER } from "../../runtime/core/event.js";
import type { Script, ScriptedReply } from "../../runtime/models/scripted.js";
import { getOwn } from "../../runtime/values/json.js";
import { isModelReply } from "./recording.js";

/**
 * How many of each agent's replies a session has had. The script may have begun at any of its messages. One that does not
 * start with the replies given since one of them is a new script, of which none is used.
 */
export function repliesUsed(script: Script, events: readonly Event[]): ReadonlyMap<string, number> {
  for (const [start, event] of events.entries()) {
    const used = isMessage(event) ? repliesFrom(start, script, events) : undefined;
    if (used) return used;
  }
  return new Map();
}

export function isMessage({ author, content }: Event): boolean {
  return author === USER && content !== undefined;
}

/** How many replies each agent has given since `start`, if they all follow the script. */
function repliesFrom(start: number, script: Script, events: readonly Event[]): Map<string, number> | undefined {
  const used = new Map<string, number>();
  for (let index = start; index < events.length; index++) {
    const event = events[index] as Event;
    if (!isModelReply(event)) continue;
    const count = used.get(event.author) ?? 0;
    const reply = getOwn(script, event.author)?.[count];
    if (!reply || !gives(reply, event)) return undefined;
    used.set(event.author, count + 1);
  }
  return used;
}

function gives(reply: ScriptedReply, { content }: Event): boolean {
  const made = functionCallsOf(content).map(({ name, args }) => [name, args]);
  if ("echo" in reply) return made.length === 0;
  if ("text" in reply) return made.length === 0 && reply.text === textOf(content);
  const scripted = ("calls" in reply ? reply.calls : [reply]).map(({ call, args = {} }) => [call, args]);
  return isDeepStrictEqual(made, JSON.parse(JSON.stringify(scripted)));
}

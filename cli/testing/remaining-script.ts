import { isDeepStrictEqual } from "node:util";
import { functionCallsOf, textOf } from "../../runtime/core/content.js";
import { type Event, USER } from "../../runtime/core/event.js";
import type { Script, ScriptedReply } from "../../runtime/models/scripted.js";
import { getOwn } from "../../runtime/values/json.js";
import { isModelReply } from "./recording.js";

/**
 * What is left of a script that an earlier command began, and that paused. It may have begun at any of the session's
 * messages. A script that does not start with the replies given since one of them is a new one, and is kept whole.
 */
export function remainingScript(script: Script, events: readonly Event[]): Script {
  for (const [start, { author, content }] of events.entries()) {
    const used = author === USER && content ? repliesUsed(script, events.slice(start)) : undefined;
    if (!used) continue;
    return Object.fromEntries(
      Object.entries(script).map(([agent, replies]) => [agent, replies.slice(used.get(agent))]),
    );
  }
  return script;
}

/** How many replies each agent has given, if they all follow the script. */
function repliesUsed(script: Script, events: readonly Event[]): Map<string, number> | undefined {
  const used = new Map<string, number>();
  for (const event of events.filter(isModelReply)) {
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

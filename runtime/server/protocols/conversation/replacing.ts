import type { Event } from "../../../core/event.js";
import type { JsonObject } from "../../../core/json.js";
import { scopeOf } from "../../../core/state.js";
import { isSetState, standingEvents } from "../../../session/standing-events.js";
import { HttpError } from "../../failure.js";
import { type Conversation, isSaidByUser, messageIdOf } from "./conversation.js";

/** The user's messages that stand, in order. */
export function standingMessages(events: readonly Event[]): Event[] {
  return standingEvents(events).filter(isSaidByUser);
}

/** The id, if its message stands. A run that is given it as `replaces` is refused if that has changed by its turn. */
export function ifStanding(events: readonly Event[], id: string): string | undefined {
  return standingMessages(events).some((event) => messageIdOf(event) === id) ? id : undefined;
}

/**
 * The state that a message with this id starts from. If it replaces one, that is what the first one's request set, which
 * the rewind takes back. One that was rewound is refused, unless the chat stands just as it did before that message.
 */
export function stateSentBefore(conversation: Conversation, events: readonly Event[], id: string): JsonObject {
  const at = events.findLastIndex((event) => isSaidByUser(event) && messageIdOf(event) === id);
  const sent = events[at];
  if (!sent) return {};
  const standing = standingMessages(events);
  if (!standing.includes(sent) && standing.at(-1) !== standingMessages(events.slice(0, at)).at(-1)) throw outOfDate();
  const { exchange, runner } = conversation;
  const setSince = new Set(
    events.slice(at).flatMap((event) => (isSetState(event) ? Object.keys(event.actions.stateDelta) : [])),
  );
  const isSentAgain = (key: string): boolean =>
    scopeOf(key) === "session" && !setSince.has(key) && exchange.access.maySet(key, runner.agent.stateSchema);
  return Object.fromEntries(Object.entries(sent.actions.stateDelta).filter(([key]) => isSentAgain(key)));
}

/**
 * A page drops a message that it edits, and all that follows. This gives the id of the first of those that stands, which
 * is a later one if the server had refused the message. `pageIds` are those of the page's messages.
 */
export function firstDropped(events: readonly Event[], id: string, pageIds: readonly string[]): string | undefined {
  const standing = standingMessages(events).map(messageIdOf);
  if (standing.length === 0) return undefined;
  if (standing.includes(id)) return id;
  const stored = new Set(events.filter(isSaidByUser).map(messageIdOf));
  const before = pageIds.findLast((earlier) => earlier !== id && stored.has(earlier));
  if (before === undefined || !standing.includes(before)) throw outOfDate();
  return standing[standing.indexOf(before) + 1];
}

function outOfDate(): HttpError {
  return new HttpError(409, "this message is not part of the chat as the server has it: reload the chat");
}

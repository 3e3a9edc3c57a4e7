import { isMedia } from "../../../core/content.js";
import { type Event, USER } from "../../../core/event.js";
import type { SessionKey } from "../../../core/store.js";
import type { Runner } from "../../../runner.js";
import { standingEvents } from "../../../session/standing-events.js";
import type { Exchange } from "../../exchange.js";

/** The session that a chat's request is about. */
export interface Conversation {
  readonly exchange: Exchange;
  readonly runner: Runner;
  readonly key: SessionKey;
}

/** One message of the user's, and all that followed from it. */
export interface PastTurn {
  /** The id by which a client knows the message. */
  readonly id: string;
  /** Its event. That is absent from what came before the first message, such as an imported greeting. */
  readonly message: Event | undefined;
  readonly events: Event[];
}

export function runnerOf(exchange: Exchange): Runner {
  return exchange.service.runnerNamed(exchange.param("app"));
}

export function conversationOf(exchange: Exchange, runner: Runner, sessionId: string): Conversation {
  return { exchange, runner, key: { appName: runner.appName, userId: exchange.userId, sessionId } };
}

/** The conversation that a route's path names. */
export function conversationIn(exchange: Exchange): Conversation {
  return conversationOf(exchange, runnerOf(exchange), exchange.param("session"));
}

/** All of the session's events, rewound ones too. A session that has not been used has none. */
export async function storedEvents({ runner, key }: Conversation): Promise<readonly Event[]> {
  return (await runner.store.readSession(key))?.events ?? [];
}

/** The turns that stand among these events, as this client may see them. */
export function turnsIn(events: readonly Event[], { exchange }: Conversation): PastTurn[] {
  const turns: PastTurn[] = [];
  for (const stored of standingEvents(events)) {
    const event = exchange.access.shown(stored);
    if (!event) continue;
    const message = isSaidByUser(event) ? event : undefined;
    if (message || turns.length === 0) turns.push({ id: messageIdOf(event), message, events: [] });
    if (!message) turns.at(-1)?.events.push(event);
  }
  return turns;
}

export function messageIdOf({ id, messageId }: Event): string {
  return messageId ?? id;
}

/** A message that only brings a long-running call's result is not shown, and what follows it joins the turn before. */
export function isSaidByUser({ author, content }: Event): boolean {
  return author === USER && Boolean(content?.parts.some((part) => part.text !== undefined || isMedia(part)));
}

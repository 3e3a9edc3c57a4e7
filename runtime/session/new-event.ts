import { randomUUID } from "node:crypto";
import type { Event, EventActions, EventDraft } from "../core/event.js";
import type { Viewpoint } from "./history.js";

export function emptyActions(): EventActions {
  return { stateDelta: {}, artifactDelta: {} };
}

export function createEvent(
  invocationId: string,
  author: Viewpoint,
  draft: EventDraft,
  id: string = newEventId(),
): Event {
  const event: { -readonly [K in keyof Event]: Event[K] } = {
    id,
    invocationId,
    author: author.agentName,
    timestamp: Date.now() / 1000,
    ...draft,
    actions: Object.assign(emptyActions(), draft.actions),
  };
  if (author.branch !== undefined) event.branch = author.branch;
  if (author.isolationScope !== undefined) event.isolationScope = author.isolationScope;
  return event;
}

/** Providers repeat ids or leave them out, and an approval must name exactly one call, so every call gets ours. */
export function newCallId(): string {
  return `adk-${randomUUID()}`;
}

/** Node joins a UUID from twenty pieces, which V8 keeps for as long as the event. `toLowerCase` makes them one string. */
function newEventId(): string {
  return randomUUID().toLowerCase();
}

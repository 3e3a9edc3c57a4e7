import { randomFillSync, randomUUID } from "node:crypto";
import type { Event, EventActions, EventDraft } from "../core/event.js";
import type { Viewpoint } from "./history/history.js";

const ID_BYTES = 16;
/** Random bytes for call ids, fetched for many at once. A UUID is slow to use as a key, since Node joins it from pieces. */
const entropy = Buffer.alloc(256 * ID_BYTES);
let entropyUsed = entropy.length;

export function emptyActions(): EventActions {
  return { stateDelta: {}, artifactDelta: {} };
}

export function createEvent(
  invocationId: string,
  author: Viewpoint,
  draft: EventDraft,
  id: string = newEventId(),
): Event {
  const actions = emptyActions();
  const head = { id, invocationId, author: author.agentName, timestamp: Date.now() / 1000, actions };
  const event = Object.assign(head, draft) as { -readonly [K in keyof Event]: Event[K] };
  event.actions = Object.assign(actions, draft.actions);
  if (author.branch !== undefined) event.branch = author.branch;
  if (author.isolationScope !== undefined) event.isolationScope = author.isolationScope;
  return event;
}

/** Providers repeat ids or leave them out, and an approval must name exactly one call, so every call gets ours. */
export function newCallId(): string {
  if (entropyUsed === entropy.length) {
    randomFillSync(entropy);
    entropyUsed = 0;
  }
  entropyUsed += ID_BYTES;
  return `adk-${entropy.toString("hex", entropyUsed - ID_BYTES, entropyUsed)}`;
}

/** Node joins a UUID from twenty pieces, which V8 keeps for as long as the event. `toLowerCase` makes them one string. */
function newEventId(): string {
  return randomUUID().toLowerCase();
}

import { textOf } from "../core/content.js";
import { type Event, isFinalResponse, USER } from "../core/event.js";
import type { MemoryEntry } from "../core/store.js";

/** What memory keeps of these events: the user's words, and the answers. */
export function memoryEntriesOf(events: readonly Event[], sessionId: string): MemoryEntry[] {
  return events
    .filter((event) => event.author === USER || (isFinalResponse(event) && !event.actions.givesValue))
    .map(({ author, content, timestamp }) => ({ sessionId, author, text: textOf(content), timestamp }))
    .filter(({ text }) => text !== "");
}

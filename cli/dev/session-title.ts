import type { Event } from "../../runtime/core/event.js";

const MAX_CHARACTERS = 80;

/** The start of the first message, or the names of its files if it has no text. The page uses this too. */
export function titleOf(events: readonly Pick<Event, "author" | "content">[]): string | undefined {
  const parts = events.find(({ author, content }) => author === "user" && content)?.content?.parts ?? [];
  const names = parts.flatMap(({ fileData, inlineData }) => (fileData ?? inlineData)?.displayName ?? []);
  const whole = parts.find(({ text }) => text?.trim())?.text?.trim() ?? names.join(", ");
  // A character takes two code units at most.
  const start = [...whole.slice(0, 2 * MAX_CHARACTERS)].slice(0, MAX_CHARACTERS).join("");
  return start === whole ? whole || undefined : `${start}…`;
}

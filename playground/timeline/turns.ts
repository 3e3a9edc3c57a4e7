import type { WireEvent } from "../connection/wire.js";

/** What one message began, with the answers to its pauses. */
export interface Turn {
  readonly invocationId: string;
  /** The text of that message. */
  readonly message: string;
  readonly events: readonly WireEvent[];
}

/** Setting state by hand begins no turn. */
export function turnsOf(events: readonly WireEvent[]): Turn[] {
  const turns = new Map<string, Turn & { events: WireEvent[] }>();
  for (const event of events) {
    const { invocationId, author, content } = event;
    if (author === "user" && content && !turns.has(invocationId))
      turns.set(invocationId, {
        invocationId,
        message: content.parts.find(({ text }) => text)?.text ?? "",
        events: [],
      });
    turns.get(invocationId)?.events.push(event);
  }
  return [...turns.values()];
}

import { type Rewindable, standingEvents } from "../../../session/standing-events.js";
import { CONFIRMATION } from "./to-wire.js";

/** What a rewind depends on in an event on the wire, where the answer to a pause is a part of the content. */
export interface WireOutline extends Omit<Rewindable, "content"> {
  readonly content?:
    | { readonly parts: readonly { readonly functionResponse?: { name?: string | undefined } }[] }
    | undefined;
}

/** `standingEvents` for events on the wire. */
export function standingOnWire<Item>(events: readonly Item[], outlineOf: (event: Item) => WireOutline): Item[] {
  const outlines = events.map((event) => {
    const outline = outlineOf(event);
    const answersPause = outline.content?.parts.some((part) => part.functionResponse?.name === CONFIRMATION);
    return { ...outline, event, actions: answersPause ? { toolConfirmations: {} } : outline.actions };
  });
  return standingEvents(outlines).map(({ event }) => event);
}

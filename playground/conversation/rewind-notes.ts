import type { WireEvent } from "../connection/wire.js";
import { isMessage } from "./message.js";

/** What models are told of all that a rewind could not undo. */
export interface RewindNote {
  readonly id: string;
  readonly text: string;
  /** The id of the first message that stands after the rewind, if there is one. */
  readonly before: string | undefined;
}

/** A later rewind takes back no note, since what the note tells of still stands. */
export function rewindNotesIn(stored: readonly WireEvent[], standing: readonly WireEvent[]): RewindNote[] {
  const messages = new Set(standing.filter(isMessage));
  return stored.flatMap(({ id, customMetadata }, index) => {
    const text = customMetadata?.rewindNote;
    if (text === undefined) return [];
    return { id, text, before: stored.slice(index).find((event) => messages.has(event))?.id };
  });
}

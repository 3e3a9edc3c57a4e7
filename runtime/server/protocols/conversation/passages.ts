import type { Event } from "../../../core/event.js";

/** The words or the reasoning of one reply. */
export interface Passage {
  readonly id: string;
  readonly eventId: string;
  readonly isThought: boolean;
  readonly agent: string;
}

export type PassageUpdate =
  | { readonly kind: "begin" | "end"; readonly passage: Passage }
  | { readonly kind: "words"; readonly passage: Passage; readonly text: string };

interface Told {
  readonly passage: Passage;
  text: string;
  isOpen: boolean;
}

/** Tells each reply's text once, whether it came in pieces or whole. Parallel branches keep several open at a time. */
export class Passages {
  readonly #told = new Map<string, Told>();

  tell(event: Event): PassageUpdate[] {
    const updates: PassageUpdate[] = [];
    const [thought, words] = [this.#toldOf(event, true), this.#toldOf(event, false)];
    for (const told of [thought, words]) {
      const given = textIn(event, told.passage.isThought);
      const text = event.partial ? given : untold(given, told.text);
      if (text === "") continue;
      if (told === words) close(thought, updates);
      if (!told.isOpen) updates.push({ kind: "begin", passage: told.passage });
      updates.push({ kind: "words", passage: told.passage, text });
      told.isOpen = true;
      told.text += text;
    }
    if (!event.partial) {
      for (const told of [thought, words]) {
        close(told, updates);
        this.#told.delete(told.passage.id);
      }
    }
    return updates;
  }

  /** Ends those that a failure, or a custom agent, has left open. */
  endAll(): PassageUpdate[] {
    const updates: PassageUpdate[] = [];
    for (const told of this.#told.values()) close(told, updates);
    return updates;
  }

  #toldOf(event: Event, isThought: boolean): Told {
    const id = isThought ? `${event.id}-thought` : event.id;
    const known = this.#told.get(id);
    if (known) return known;
    const told = { passage: { id, eventId: event.id, isThought, agent: event.author }, text: "", isOpen: false };
    this.#told.set(id, told);
    return told;
  }
}

function textIn({ content }: Event, isThought: boolean): string {
  let text = "";
  for (const part of content?.parts ?? []) if (Boolean(part.thought) === isThought) text += part.text ?? "";
  return text;
}

/** A whole reply may lack some of what was streamed, such as blank lines, and no protocol can take text back. */
function untold(whole: string, told: string): string {
  if (whole.startsWith(told)) return whole.slice(told.length);
  return told.includes(whole.trim()) ? "" : whole;
}

function close(told: Told, updates: PassageUpdate[]): void {
  if (told.isOpen) updates.push({ kind: "end", passage: told.passage });
  told.isOpen = false;
}

import type { JsonObject } from "../../runtime/core/json.js";
import type { WireEvent } from "../connection/wire.js";
import type { RewindNote } from "./rewind-notes.js";

/** What the page knows of a session at one moment. */
export interface SessionView {
  /** A `new` session is stored by its first message or its first state. */
  readonly phase: "new" | "loading" | "unavailable" | "stored";
  /** Those that no rewind has taken back. */
  readonly events: readonly WireEvent[];
  /** The others, whose model calls were paid for all the same. */
  readonly takenBack: readonly WireEvent[];
  /** Text that is still arriving: one event for each agent that is speaking. */
  readonly partials: readonly WireEvent[];
  readonly rewindNotes: readonly RewindNote[];
  readonly state: JsonObject;
  /** The run that is under way. */
  readonly runId: string | undefined;
  /** Why a request failed. The reason that a turn failed is in its last event. */
  readonly error: string | undefined;
}

/** The view after one more event of its turn. */
export function withEvent(view: SessionView, event: WireEvent): SessionView {
  const { events, partials, state } = view;
  if (event.partial) {
    const known = partials.some(({ id }) => id === event.id);
    const grow = (held: WireEvent): WireEvent => (held.id === event.id ? joined(held, event) : held);
    return { ...view, partials: known ? partials.map(grow) : [...partials, event] };
  }
  return {
    ...view,
    events: [...events, event],
    partials: partials.filter(({ id }) => id !== event.id),
    state: { ...state, ...event.actions.stateDelta },
  };
}

function joined(held: WireEvent, piece: WireEvent): WireEvent {
  const parts = [...(held.content?.parts ?? [])];
  for (const part of piece.content?.parts ?? []) {
    const last = parts.at(-1);
    if (last?.text !== undefined && part.text !== undefined && !last.thought === !part.thought) {
      parts[parts.length - 1] = { ...last, text: last.text + part.text };
    } else parts.push(part);
  }
  return { ...held, content: { role: "model", parts } };
}

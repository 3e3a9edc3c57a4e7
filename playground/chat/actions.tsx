import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type { WireEvent } from "../connection/wire.js";

/** Draws what can be done from an event, which is a user's message or the reason that a turn ended early. */
export const ActionsOn = createContext<(event: WireEvent) => ComponentChildren>(() => null);

export function Actions({ event }: { event: WireEvent }): VNode {
  return <div class="entry-actions">{useContext(ActionsOn)(event)}</div>;
}

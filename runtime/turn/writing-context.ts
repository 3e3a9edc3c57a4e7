import type { CallbackContext, ToolContext } from "../core/context.js";
import type { EventActions } from "../core/event.js";
import type { ArtifactView } from "../session/artifacts/artifact-view.js";
import type { StateView } from "../session/state/state-view.js";

/** A context together with the writes made through it. */
export interface WritingContext extends CallbackContext {
  readonly state: StateView;
  readonly artifacts: ArtifactView;
}

/** The context of one call of a tool. */
export type CallContext = WritingContext & ToolContext;

export function hasWrites({ state, artifacts }: WritingContext): boolean {
  return state.isDirty || artifacts.isDirty;
}

/** Moves the writes so far into an event's deltas. */
export function flushWrites({ state, artifacts }: WritingContext, actions: EventActions): void {
  state.flushInto(actions);
  artifacts.flushInto(actions);
}

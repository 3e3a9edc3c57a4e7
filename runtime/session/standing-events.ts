import { type Event, type EventActions, USER } from "../core/event.js";

/** As much of an event as decides what a rewind takes back. */
export interface Rewindable {
  readonly invocationId: string;
  readonly author: string;
  readonly content?: unknown;
  readonly actions: Pick<EventActions, "rewindBeforeInvocationId" | "toolConfirmations">;
}

/** The events that no rewind has taken back, without the rewinds themselves. */
export function standingEvents<Item extends Rewindable = Event>(events: readonly Item[]): Item[] {
  return withoutRewound(events).filter((event) => !isRewind(event));
}

export function isRewind({ actions }: Rewindable): boolean {
  return actions.rewindBeforeInvocationId !== undefined;
}

/** The events that no rewind has taken back. A rewind takes back only runs, so `setState` and other rewinds stand. */
export function withoutRewound<Item extends Rewindable>(events: readonly Item[]): Item[] {
  const stands = events.map(() => true);
  /** The indexes of the events of runs that stand so far. */
  const ofRuns: number[] = [];
  const openings = new Map<string, number>();
  for (const [index, event] of events.entries()) {
    const target = event.actions.rewindBeforeInvocationId;
    if (target !== undefined) {
      const opening = openings.get(target) ?? index;
      while ((ofRuns.at(-1) ?? -1) >= opening) stands[ofRuns.pop() as number] = false;
    } else if (!isSetState(event)) {
      const isOpen = stands[openings.get(event.invocationId) ?? events.length];
      if (!isOpen && mayOpenRun(event)) openings.set(event.invocationId, index);
      ofRuns.push(index);
    }
  }
  return events.filter((_, index) => stands[index]);
}

/**
 * A message first denies the calls that wait, and closes them. Its run opens only after that, so that no rewind brings
 * a pause back.
 */
export function mayOpenRun(event: Rewindable): boolean {
  return !isRewind(event) && !isSetState(event) && !event.actions.toolConfirmations;
}

export function isSetState(event: Rewindable): boolean {
  return event.author === USER && !event.content && !event.actions.toolConfirmations && !isRewind(event);
}

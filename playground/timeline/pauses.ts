import { CONFIRMATION } from "../../runtime/server/protocols/adk/to-wire.js";
import type { WireEvent } from "../connection/wire.js";

/** A stretch in which a turn waited for approval, in seconds since the epoch. */
export interface Pause {
  readonly start: number;
  /** Unset if the turn has not gone on. */
  readonly end: number | undefined;
}

/** The pauses among one turn's events. Nothing of a turn runs while it is paused. */
export function pausesOf(events: readonly WireEvent[]): Pause[] {
  return events.flatMap(({ content, timestamp }, index) =>
    content?.parts.some(({ functionCall }) => functionCall?.name === CONFIRMATION)
      ? { start: timestamp, end: events[index + 1]?.timestamp }
      : [],
  );
}

export function secondsWaited(pauses: readonly Pause[]): number {
  return pauses.reduce((sum, { start, end = start }) => sum + end - start, 0);
}

/** A moment, by a clock that stands still during each pause. */
export function workTime(time: number, pauses: readonly Pause[]): number {
  return pauses.reduce((left, { start, end = time }) => left - Math.max(0, Math.min(end, time) - start), time);
}

import { functionCallsOf } from "../../runtime/core/content.js";
import { type Event, type MapItem, USER } from "../../runtime/core/event.js";

/** Compared number by number. */
type Rank = readonly number[];

/**
 * The replies in the order in which a scripted model is asked for them. A real model answers a map's items in any order,
 * but a script answers at once: the items that start together take their first replies in turn, and then their second.
 */
export function inReplayOrder(events: readonly Event[], isReply: (event: Event) => boolean): Event[] {
  const concurrencies = new Map<string, number>();
  /** The items that each call was made in, outermost first. */
  const itemsOfCalls = new Map<string, MapItem[]>();
  const steps = new Map<string, number>();
  const ranked: { event: Event; rank: Rank }[] = [];
  /** Where in the log the present stretch of each outermost map began. A pause ends a stretch. */
  const starts = new Map<string, number>();
  for (const [position, event] of events.entries()) {
    const { author, actions, content, isolationScope = "" } = event;
    if (author === USER) for (const counts of [starts, steps]) counts.clear();
    if (actions.mapStart) concurrencies.set(actions.mapStart.map, actions.mapStart.concurrency);
    const items = isolationScope
      .split("/")
      .flatMap((map, at, names) =>
        concurrencies.has(map) ? { map, index: Number(names[at + 1]) } : (itemsOfCalls.get(map) ?? []),
      );
    for (const { id } of [...functionCallsOf(content), ...(actions.innerCalls ?? [])]) itemsOfCalls.set(id, items);
    if (!isReply(event)) continue;
    const start = (items[0] && starts.get(items[0].map)) ?? position;
    if (items[0]) starts.set(items[0].map, start);
    const place = JSON.stringify(items);
    const step = steps.get(place) ?? 0;
    steps.set(place, step + 1);
    const waves = items.map(({ map, index }) => Math.floor(index / (concurrencies.get(map) as number)));
    ranked.push({ event, rank: [start, ...waves, step, ...items.map(({ index }) => index)] });
  }
  return ranked.sort((left, right) => compare(left.rank, right.rank)).map(({ event }) => event);
}

function compare(left: Rank, right: Rank): number {
  return left.map((value, at) => value - (right[at] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

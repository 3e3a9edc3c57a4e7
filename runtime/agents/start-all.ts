import { setImmediate } from "node:timers/promises";

/** How many calls, branches or items start before the event loop turns, so that thousands hold up no other run. */
export const STARTS_IN_A_STEP = 256;

/** Starts work on each item in order. None waits for another's result. */
export function startAll<Item, Result>(
  items: readonly Item[],
  start: (item: Item) => Result | Promise<Result>,
): Promise<Result[]> {
  if (items.length <= STARTS_IN_A_STEP) return Promise.all(items.map(start));
  let turn = Promise.resolve();
  const batches = Array.from({ length: Math.ceil(items.length / STARTS_IN_A_STEP) }, (_, index) => {
    turn = turn.then(() => setImmediate());
    return turn.then(() => startAll(items.slice(index * STARTS_IN_A_STEP, (index + 1) * STARTS_IN_A_STEP), start));
  });
  return Promise.all(batches).then((results) => results.flat());
}

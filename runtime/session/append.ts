import type { Part } from "../core/content.js";
import type { Event } from "../core/event.js";
import type { JsonObject } from "../core/json.js";
import { isShared } from "../core/state.js";
import type { OpenSession } from "../core/store.js";
import { setOwn } from "../values/json.js";
import type { LiveState, Settlement } from "./state/live-state.js";

/** The `user:` and `app:` keys that an event writes. */
export function sharedKeysOf(event: Event): string[] {
  return Object.keys(event.actions.stateDelta).filter(isShared);
}

/** Stores an event once its shared `keys` are settled with what other sessions have stored meanwhile, so it may change. */
export async function appendSettled(
  session: OpenSession,
  state: LiveState,
  event: Event,
  keys: string[],
): Promise<void> {
  const { actions, content } = event;
  const results = content?.parts ?? [];
  const settle = state.takeWrites(keys);
  const ownConflicts = actions.stateConflicts ?? [];
  let values: JsonObject = {};
  await session.appendShared(keys, (stored) => {
    const settled = settle(stored);
    values = settled.values;
    for (const [key, value] of Object.entries(values)) setOwn(actions.stateDelta, key, value);
    actions.stateConflicts = [...new Set([...ownConflicts, ...settled.conflicts])];
    if (actions.stateConflicts.length === 0) delete actions.stateConflicts;
    // The results tell of writes that seemed to succeed, so the model must hear of those that did not go as told.
    if (content?.role === "tool") content.parts = [...results, ...notesOn(settled)];
    return event;
  });
  state.refresh(values);
}

function notesOn({ conflicts, misread }: Settlement): Part[] {
  const note = (key: string, outcome: string): Part => ({
    text: `[Another session changed ${key} at the same moment. ${outcome}]`,
  });
  return [
    ...conflicts.map((key) =>
      note(key, "Only one of the two changes stands, so check before relying on these results."),
    ),
    ...misread.map((key) =>
      note(key, "Both changes stand, but a value that these results give for it is out of date."),
    ),
  ];
}

import { functionCallsOf, functionResponsesOf } from "../../../core/content.js";
import { type Event, USER } from "../../../core/event.js";
import { openRunAfter } from "../../../core/store.js";
import { createEvent } from "../../../session/new-event.js";
import { closingDraft, LOST } from "../../../session/unanswered.js";
import { type Conversation, type PastTurn, storedEvents, turnsIn } from "./conversation.js";

/** A reload cancels the page's run, which gives a call that is under way two seconds to end. */
const WAIT_FOR_END_MS = 2500;

export interface Past {
  readonly stored: readonly Event[];
  readonly turns: PastTurn[];
  /** False while a run is still adding to the last turn. */
  readonly isAtRest: boolean;
  /** Whether the last turn is a background run that has not stopped, which can be followed. */
  readonly isRunning: boolean;
}

/** A conversation as a page that has just loaded should see it. */
export async function pastOf(conversation: Conversation): Promise<Past> {
  const { runner, key } = conversation;
  // A reload does not end a background run, so it is not waited for.
  const atRest = (await runner.store.runs?.find(key))?.isBackground ? undefined : await eventsAtRest(conversation);
  const stored = atRest ?? (await storedEvents(conversation));
  const turns = turnsIn(stored, conversation);
  const last = turns.at(-1)?.events;
  const isRunning = stored.map(openRunAfter).findLast((run) => run !== undefined)?.isBackground === true;
  const isAtRest = atRest !== undefined && !isRunning;
  if (isAtRest) last?.push(...closingOf(last));
  return { stored, turns, isAtRest, isRunning };
}

/** The events once no run holds the session, or nothing if one still does after a short wait. */
async function eventsAtRest({ exchange, runner: { store }, key }: Conversation): Promise<readonly Event[] | undefined> {
  if (!(await store.hasSession(key))) return [];
  const waited = AbortSignal.timeout(WAIT_FOR_END_MS);
  const session = await store.openSession(key, AbortSignal.any([waited, exchange.signal])).catch((error: unknown) => {
    if (!waited.aborted) throw error;
  });
  try {
    // It was deleted meanwhile, and opening it has made it again.
    if (session?.isNew) await session.delete();
    return session?.isNew ? [] : (await session?.read(0))?.events;
  } finally {
    await session?.release();
  }
}

/** The results that the next turn will give to the calls that a dead process has left open. They are only shown. */
function closingOf(events: readonly Event[]): Event[] {
  const pause = events.findLast(({ actions }) => actions.requestedToolConfirmations ?? actions.toolConfirmations);
  if (pause?.actions.requestedToolConfirmations) return [];
  const ended = new Set(events.flatMap(({ content }) => functionResponsesOf(content).map(({ id }) => id)));
  const open = events.flatMap(({ content }) => functionCallsOf(content)).filter(({ id }) => !ended.has(id));
  if (open.length === 0) return [];
  const draft = closingDraft(open, () => LOST);
  return [createEvent("", { agentName: USER, branch: undefined, isolationScope: undefined }, draft)];
}

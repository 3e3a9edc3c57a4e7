import { setTimeout as sleep } from "node:timers/promises";
import { type Event, isOnlyRunNote, USER } from "../core/event.js";
import type { RunKey } from "../core/run.js";
import type { RunStore } from "../core/store.js";
import type { Cancellation } from "../turn/cancellation.js";
import { sessionDeleted } from "../turn/cancelled.js";
import type { Attempt } from "./attempt.js";
import type { RunRecord } from "./run-record.js";

/** The store is asked for another process's events after this long, and less often while none come. */
const LEAST_POLL_MS = 20;
const LONGEST_POLL_MS = 500;

export interface Following {
  readonly key: RunKey;
  /** It has been given the events that the follower has had, and is given the others. */
  readonly record: RunRecord;
  /** How many of the session's events the follower has had. There is at least one, and this is the id of the last. */
  readonly known: number;
  readonly lastId: string;
  readonly wantsPieces: boolean;
  /** The attempt of this process that is running the run, if one is. It throws when nothing is worth waiting for. */
  liveAttempt(): Attempt | undefined;
}

/** A run's further events, each once and in order, until it pauses or ends. Only its own process has the pieces. */
export async function* follow(
  store: RunStore,
  following: Following,
  cancellation: Cancellation,
): AsyncGenerator<Event, void> {
  const { key, record, wantsPieces } = following;
  let { known, lastId } = following;
  const piecesSent = new Map<string, number>();
  for (let pollMs = LEAST_POLL_MS; record.status === "running"; ) {
    cancellation.throwIfCancelled();
    const attempt = following.liveAttempt();
    const changed = attempt?.nextChange();
    const pieces = attempt && wantsPieces ? newPieces(attempt, piecesSent) : [];
    const [last, ...events] = attempt?.live?.log.stored.slice(known - 1) ?? (await store.readEvents(key, known - 1));
    if (last?.id !== lastId) throw sessionDeleted();
    known += events.length;
    lastId = (events.at(-1) ?? last).id;
    for (const event of events) {
      record.add(event);
      piecesSent.delete(event.id);
      if (isForReaders(event, key)) yield forReader(event);
      if (record.status !== "running") return;
    }
    yield* pieces;
    pollMs = events.length > 0 ? LEAST_POLL_MS : Math.min(2 * pollMs, LONGEST_POLL_MS);
    await cancellation.race(changed ?? sleep(pollMs));
  }
}

/** As `run` yields them: not the request, and not the record of a failure, which is thrown. */
export function isForReaders(event: Event, { runId }: RunKey): boolean {
  return event.invocationId === runId && event.author !== USER && !event.errorCode && !isOnlyRunNote(event);
}

/** A pause is copied, so that nothing changes what will run. */
export function forReader(event: Event): Event {
  return event.actions.requestedToolConfirmations ? structuredClone(event) : event;
}

function newPieces({ pieces }: Attempt, sent: Map<string, number>): Event[] {
  return [...pieces].flatMap(([id, all]) => {
    const fresh = all.slice(sent.get(id));
    sent.set(id, all.length);
    return fresh;
  });
}

import type { Event } from "../../core/event.js";
import type { Database } from "./database.js";
import type { Lease } from "./lease.js";
import { inSteps } from "./steps.js";

const EVENTS_PER_PAGE = 500;
/** A page gives only the size of a larger event, so a page holds at most 4 MB. Larger events are read in steps. */
const SMALL_EVENT_BYTES = 8192;

const FROM = "FROM adk_gen_events WHERE session = $1 AND position >= $2";
const EVENT = `CASE WHEN octet_length(event) <= ${SMALL_EVENT_BYTES} THEN event ELSE CAST(octet_length(event) AS TEXT) END
  AS event`;
const ONE_PAGE = `ORDER BY position LIMIT ${EVENTS_PER_PAGE}`;
const PAGE = `SELECT ${EVENT} ${FROM} ${ONE_PAGE}`;
const PAGE_BY_HASH = `SELECT session, ${EVENT} FROM adk_gen_events
  WHERE session = (SELECT id FROM adk_gen_sessions WHERE key = $1) AND position >= $2 ${ONE_PAGE}`;
const LARGE = `SELECT position, event ${FROM} AND position <= $3 AND octet_length(event) > ${SMALL_EVENT_BYTES}`;

interface EventRow {
  readonly event: string;
}

/** As `readEvents`, by the hash of the session's key. Followers poll with it, so it is usually one statement. */
export async function readEventsByHash(database: Database, hash: string, known: number): Promise<Event[]> {
  const page = await database.read<EventRow & { session: Lease["id"] }>([PAGE_BY_HASH, hash, known]);
  return page[0] ? readEvents(database, page[0].session, known, page) : [];
}

/** The events after the first `known`. */
export async function readEvents(
  database: Database,
  id: Lease["id"],
  known: number,
  firstPage?: readonly EventRow[],
): Promise<Event[]> {
  const events: Event[] = [];
  for (; ; await new Promise(setImmediate)) {
    const page =
      events.length === 0 && firstPage ? firstPage : await database.read<EventRow>([PAGE, id, known + events.length]);
    const large: { position: number; size: number }[] = [];
    for (const { event } of page) {
      const parsed = JSON.parse(event);
      if (typeof parsed === "number") large.push({ position: known + events.length, size: parsed });
      events.push(parsed);
    }
    for await (const step of inSteps(large)) {
      const range = [...step.slice(0, 1), ...step.slice(-1)].map(({ position }) => position);
      const rows = await database.read<{ position: number; event: string }>([LARGE, id, ...range]);
      // Rows go missing only when the session is deleted during the read.
      if (rows.length < step.length) return [];
      for (const { position, event } of rows) events[position - known] = JSON.parse(event);
    }
    if (page.length < EVENTS_PER_PAGE) return events;
  }
}

export async function countEvents(database: Database, id: Lease["id"]): Promise<number> {
  const [row] = await database.read<{ last: number | null }>([`SELECT MAX(position) AS last ${FROM}`, id, 0]);
  return (row?.last ?? -1) + 1;
}

import type { Event } from "../../core/event.js";
import type { Database } from "./database.js";
import type { Lease } from "./lease.js";
import { inSteps } from "./steps.js";

const EVENTS_PER_PAGE = 500;
/** A page gives only the size of a larger event, so a page holds at most 4 MB. Larger events are read in steps. */
const SMALL_EVENT_BYTES = 8192;

const FROM = "FROM adk_gen_events WHERE session = $1 AND position >= $2";
const PAGE = `SELECT CASE WHEN octet_length(event) <= ${SMALL_EVENT_BYTES} THEN event ELSE CAST(octet_length(event) AS TEXT) END
  AS event ${FROM} ORDER BY position LIMIT ${EVENTS_PER_PAGE}`;
const LARGE = `SELECT position, event ${FROM} AND position <= $3 AND octet_length(event) > ${SMALL_EVENT_BYTES}`;

/** The events after the first `known`. */
export async function readEvents(database: Database, id: Lease["id"], known: number): Promise<Event[]> {
  const events: Event[] = [];
  for (; ; await new Promise(setImmediate)) {
    const page = await database.read<{ event: string }>([PAGE, id, known + events.length]);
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

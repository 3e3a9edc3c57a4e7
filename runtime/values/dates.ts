const DATE = /^\d{4}-\d{2}-\d{2}$/;
const TIME = /^[Tt]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$/;

/** An RFC 3339 day that the calendar has. */
export function isDate(text: string): boolean {
  // Date rolls 30 February over into March, so the day must also survive the round trip.
  return DATE.test(text) && new Date(text).getUTCDate() === Number(text.slice(8));
}

/** An RFC 3339 moment, with its offset from UTC. */
export function isDateTime(text: string): boolean {
  return isDate(text.slice(0, 10)) && TIME.test(text.slice(10));
}

const DATE = /^\d{4}-(0[1-9]|1[0-2])-(?!00)\d{2}$/;
const TIME = /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$/;
const DURATION = /^P(?:\d+W|(?!$)(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?!$)(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)?)$/;

/** An RFC 3339 day that the calendar has. */
export function isDate(text: string): boolean {
  if (!DATE.test(text)) return false;
  const day = Number(text.slice(8));
  // Date rolls 30 February over into March, so a late day must also survive the round trip.
  return day <= 28 || new Date(text).getUTCDate() === day;
}

/** An RFC 3339 time of day, with its offset from UTC. A leap second is refused, since `Date` cannot read one. */
export function isTime(text: string): boolean {
  return TIME.test(text);
}

/** An RFC 3339 moment, with its offset from UTC. */
export function isDateTime(text: string): boolean {
  return isDate(text.slice(0, 10)) && (text[10] === "T" || text[10] === "t") && isTime(text.slice(11));
}

/** An ISO 8601 duration. Unlike RFC 3339's, it may skip a unit and split a second, as `PT1H0.5S` does. */
export function isDuration(text: string): boolean {
  return DURATION.test(text);
}

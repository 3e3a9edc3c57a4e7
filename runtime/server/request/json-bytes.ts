// Reads JSON as bytes, without parsing it.

export interface ShapeLimits {
  readonly depth: number;
  readonly values: number;
}

export const [QUOTE = 0, BACKSLASH, COMMA, COLON, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,:[]{}');
const [ZERO = 0, NINE = 0] = Buffer.from("09");

/** It stops as soon as `depth` or `values` is past its limit. `digits` is the longest run of them outside a string. */
export function measure(json: Buffer, limits: ShapeLimits): ShapeLimits & { readonly digits: number } {
  let [depth, values, digits, run] = [0, 1, 0, 0];
  for (let at = 0; at < json.length && depth <= limits.depth && values <= limits.values; at++) {
    const byte = json[at] as number;
    run = byte >= ZERO && byte <= NINE ? run + 1 : 0;
    if (run > digits) digits = run;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      depth++;
      values++;
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA) values++;
    else if (byte === QUOTE) at = endOfString(json, at + 1);
  }
  return { depth, values, digits };
}

/** A file's base64 holds no quote, so one native search passes over it. Only a string with an escaped quote is walked. */
export function endOfString(json: Buffer, start: number): number {
  const quote = json.indexOf(QUOTE, start);
  if (quote < 0) return json.length;
  if (json[quote - 1] !== BACKSLASH) return quote;
  let at = start;
  while (at < json.length && json[at] !== QUOTE) at += json[at] === BACKSLASH ? 2 : 1;
  return at;
}

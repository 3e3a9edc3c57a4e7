// These hide an API's own credentials and nothing else, since a reply's data may well look like a secret.

import { unescape as percentDecoded } from "node:querystring";
import type { Json } from "../../core/json.js";
import { isRecord } from "../../values/json.js";
import { HIDDEN, spellingsOf } from "../../values/secrets/credentials.js";
import type { Endpoint } from "./endpoint.js";

/** A shorter value occurs in ordinary data by chance. */
const SHORTEST_IN_REPLY = 8;
/** A segment of a base path that is surely no secret. */
const PLAIN_SEGMENT = /^(api|rest|v?\d{1,2}(\.\d{1,2})*((alpha|beta)\d?)?)?$/i;
/** What could be an address without its query, or a query. */
const WORD = /[^?#<>\s]+/g;
const QUERY_PARAMETER = /([?&][^?&=#>\s]*=)([^&#>\s]*)/g;

export function withoutCredentials(reply: Json, credentials: readonly string[]): Json {
  const patterns = patternsOf(credentials);
  const inText = (text: string): string =>
    patterns.reduce<string>((kept, pattern) => kept.replaceAll(pattern, HIDDEN), text);
  const inValue = (value: Json): Json => {
    if (typeof value === "string") return inText(value);
    if (Array.isArray(value)) return value.map(inValue);
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [inText(key), inValue(item)]));
  };
  return patterns.length === 0 ? reply : inValue(reply);
}

/**
 * A link often repeats the request's address. So the base path in an address is shown as in a message, and a
 * credential is hidden however short it is, if it is the whole of the header or of a value in a query.
 */
export function headerWithoutCredentials(name: string, header: string, { url, credentials }: Endpoint): string {
  if (credentials.includes(header)) return HIDDEN;
  const isCredential = (value: string): boolean =>
    [value, value.replaceAll("+", " ")].some((spelling) => credentials.includes(percentDecoded(spelling)));
  return String(withoutCredentials(header, credentials))
    .replace(WORD, (word, at: number, text: string) => {
      const isTarget = at === 0 ? /location$/i.test(name) : text[at - 1] === "<";
      return isTarget || holdsAddress(word, url) ? shownPath(word, url) : word;
    })
    .replace(QUERY_PARAMETER, (parameter, start, value) => (isCredential(value) ? start + HIDDEN : parameter));
}

/** An opaque token may hold slashes too, so a path counts only if it starts with the whole base path. */
function holdsAddress(word: string, { host, pathname }: URL): boolean {
  const [before = "", after] = percentDecoded(word).split(percentDecoded(pathname).replace(/\/+$/, ""));
  return word.includes("://") || (after !== undefined && (before.endsWith(host) || !/[\w+/-]$/.test(before)));
}

/** The path of an address, for a message. Some APIs take their key in the base path, so most of that is left out. */
export function shownPath(path: string, base: URL): string {
  const doubtful = base.pathname
    .split("/")
    .filter((segment) => !PLAIN_SEGMENT.test(segment))
    .map((segment) => percentDecoded(segment));
  return path.replace(/[^/]+/g, (segment) => (doubtful.includes(percentDecoded(segment)) ? "…" : segment));
}

/** The length stays as it is, so that the offsets within a file still hold. */
export function bytesWithoutCredentials(bytes: Buffer, credentials: readonly string[]): Buffer {
  const asBytes = credentials.flatMap((secret) => [secret, Buffer.from(secret).toString("latin1")]);
  const hidden = patternsOf([...new Set(asBytes)]).reduce<string>(
    (kept, pattern) => kept.replaceAll(pattern, ({ length }) => HIDDEN.padEnd(length, "*")),
    bytes.toString("latin1"),
  );
  return Buffer.from(hidden, "latin1");
}

function patternsOf(credentials: readonly string[]): (RegExp | string)[] {
  return credentials.filter((secret) => secret.length >= SHORTEST_IN_REPLY).flatMap(spellingsOf);
}

import { compact, parseJson } from "../../../values/json.js";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  endOfString,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from "../../request/json-bytes.js";

/** The objects in a message's parts lie this deep. What lies deeper came from tools and is not read, except in `metadata`. */
const DEEPEST_READ = 6;

/** A page's latest messages are enough to tell how far it has seen. */
const MOST_PAGE_MESSAGES = 256;
const LONGEST_TEXT_BYTES = 2 ** 14;

/** The key, in a message's `metadata`, under which the server notes what it sent along with that message. */
export const SHOWN = "adkGenShown";

const ID_KEY = Buffer.from('"id"');
const METADATA_KEY = Buffer.from('"metadata"');
const SHOWN_KEY = Buffer.from(`"${SHOWN}"`);
const NULL = Buffer.from("null");

/** The bytes from `start` up to `end`, and what stands for them. */
interface Cut {
  readonly start: number;
  readonly end: number;
  readonly left?: Buffer;
}

/** All that is read of each of a page's messages. It tells what the page has, and is never stored. */
export interface PageMessage {
  id?: string;
  shown?: string;
}

export interface Skimmed {
  readonly json: Buffer;
  /** Those of the latest `messages`, in order. */
  pageMessages(): PageMessage[];
}

/**
 * A chat's client sends back all that it was ever sent, which would pass any limit in time. So before its JSON is
 * measured and parsed, this takes out all of `messages` but the last, and the lists and objects in `state` that are not
 * read. It stops at `maxValues`, since what is left is then refused.
 */
export function skim(json: Buffer, readsState: (key: string) => boolean, maxValues: number): Skimmed {
  const cuts: Cut[] = [];
  let [depth, keysRead, keyStart, keyEnd] = [0, 0, 0, 0];
  let field = { name: "", start: 0, cutsBefore: 0 };
  let unread: { start: number; depth: number } | undefined;
  let isInMetadata = false;
  /** For each message, where the values of its `PageMessage` begin. */
  let places: { id?: number; shown?: number }[] = [];
  const isKey = (name: Buffer): boolean =>
    keyEnd + 1 - keyStart === name.length && name.compare(json, keyStart, keyEnd + 1) === 0;
  const key = (): string => {
    keysRead++;
    return String(parseJson(json.toString("utf8", keyStart, keyEnd + 1)));
  };
  const isUnread = (): boolean =>
    field.name === "messages"
      ? depth > DEEPEST_READ && !isInMetadata
      : field.name === "state" && depth === 3 && !readsState(key());

  for (let at = 0; at < json.length && keysRead <= maxValues; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      keyStart = at;
      at = keyEnd = endOfString(json, at + 1);
    } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (++depth === 2) field = { name: key(), start: at + 1, cutsBefore: cuts.length };
      else if (!unread && cuts.length <= maxValues && isUnread()) unread = { start: at, depth };
      if (field.name !== "messages") continue;
      if (depth === 4) isInMetadata = isKey(METADATA_KEY);
      if (depth === 3 && places.push({}) > 2 * MOST_PAGE_MESSAGES) places = places.slice(-MOST_PAGE_MESSAGES);
    } else if (byte === COLON && field.name === "messages") {
      const place = places.at(-1) ?? {};
      if (depth === 3 && isKey(ID_KEY)) place.id = at + 1;
      else if (depth === 4 && isInMetadata && isKey(SHOWN_KEY)) place.shown = at + 1;
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
      if (depth-- !== unread?.depth) continue;
      cuts.push({ start: unread.start, end: at + 1, left: NULL });
      unread = undefined;
    } else if (byte === COMMA && depth === 2 && field.name === "messages") {
      cuts.splice(field.cutsBefore, cuts.length, { start: field.start, end: at + 1 });
    }
  }
  const pageMessages = (): PageMessage[] =>
    places.map(({ id, shown }) => compact<PageMessage>({ id: textAt(json, id), shown: textAt(json, shown) }));
  return { json: cuts.length === 0 ? json : without(json, cuts), pageMessages };
}

/** The value that begins here, if it is a short string. */
function textAt(json: Buffer, start: number | undefined): string | undefined {
  if (start === undefined) return undefined;
  const head = json.subarray(start, start + LONGEST_TEXT_BYTES);
  const value = parseJson(head.toString("utf8", 0, endOfString(head, head.indexOf(QUOTE) + 1) + 1));
  return typeof value === "string" ? value : undefined;
}

function without(json: Buffer, cuts: readonly Cut[]): Buffer {
  const kept: Buffer[] = [];
  let from = 0;
  for (const { start, end, left } of cuts) {
    kept.push(json.subarray(from, start));
    if (left) kept.push(left);
    from = end;
  }
  return Buffer.concat([...kept, json.subarray(from)]);
}

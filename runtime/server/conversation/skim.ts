import { parseJson } from "../../values/json.js";
import { CLOSE_ARRAY, CLOSE_OBJECT, COMMA, endOfString, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "../body.js";

/** Nothing is read of a message below the objects in its parts, which lie this deep. The rest is what tools gave. */
const DEEPEST_READ = 6;

const NULL = Buffer.from("null");

/** The bytes from `start` up to `end`, and what stands for them. */
interface Cut {
  readonly start: number;
  readonly end: number;
  readonly left?: Buffer;
}

/**
 * A chat's client sends back all that it was ever sent, which would pass any limit in time. So before its JSON is
 * measured and parsed, this takes out all of `messages` but the last, and the lists and objects in `state` that are not
 * read. It stops at `maxValues`, since what is left is then refused.
 */
export function skim(json: Buffer, readsState: (key: string) => boolean, maxValues: number): Buffer {
  const cuts: Cut[] = [];
  let [depth, keysRead, keyStart, keyEnd] = [0, 0, 0, 0];
  let field = { name: "", start: 0, cutsBefore: 0 };
  let unread: { start: number; depth: number } | undefined;
  const key = (): string => {
    keysRead++;
    return String(parseJson(json.toString("utf8", keyStart, keyEnd + 1)));
  };
  const isUnread = (): boolean =>
    field.name === "messages" ? depth > DEEPEST_READ : field.name === "state" && depth === 3 && !readsState(key());

  for (let at = 0; at < json.length && keysRead <= maxValues; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      keyStart = at;
      at = keyEnd = endOfString(json, at + 1);
    } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (++depth === 2) field = { name: key(), start: at + 1, cutsBefore: cuts.length };
      else if (!unread && cuts.length <= maxValues && isUnread()) unread = { start: at, depth };
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) {
      if (depth-- !== unread?.depth) continue;
      cuts.push({ start: unread.start, end: at + 1, left: NULL });
      unread = undefined;
    } else if (byte === COMMA && depth === 2 && field.name === "messages") {
      cuts.splice(field.cutsBefore, cuts.length, { start: field.start, end: at + 1 });
    }
  }
  return cuts.length === 0 ? json : without(json, cuts);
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

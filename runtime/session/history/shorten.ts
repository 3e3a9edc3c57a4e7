import { mimeTypeOf, type Part } from "../../core/content.js";
import type { Json, JsonObject } from "../../core/json.js";
import { isRecord } from "../../values/json.js";
import { artifactText } from "../../values/media.js";

/** Below this, a start and an end say too little to be worth showing beside their note. */
const LEAST_SHOWN_BYTES = 100;
/** Room for a note and the punctuation around it. */
const NOTE_BYTES = 64;
/** The most bytes that JSON writes for one that `leastBytes` counts, which it does for the longest number. */
const MOST_GROWTH = 25;

/** What a value takes in a request: its size as JSON, in UTF-8. */
export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The same, but any count above `most` may stand for a larger one, so that a huge value is not written out. */
export function jsonBytesUpTo(value: Json, most: number): number {
  const least = leastBytes(value, most);
  return least > most ? least : jsonBytes(value);
}

/** Whether a value takes at most `bytes` as JSON. One that is far smaller is not written out. */
export function fits(value: Json, bytes: number): boolean {
  const least = leastBytes(value, bytes);
  return least <= bytes && ((least + 1) * MOST_GROWTH <= bytes || jsonBytes(value) <= bytes);
}

/** A lower bound on a value's size as JSON. Counting stops once it is above `most`. */
function leastBytes(value: Json, most: number): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 1;
  let bytes = 0;
  if (Array.isArray(value)) {
    for (const item of value) {
      bytes += 1 + leastBytes(item, most - bytes);
      if (bytes > most) break;
    }
    return bytes;
  }
  for (const key in value) {
    bytes += 1 + key.length + leastBytes(value[key] as Json, most - bytes);
    if (bytes > most) break;
  }
  return bytes;
}

/** The part within about `bytes`. A file that is too large and is not text becomes a note. */
export function shortenPart(part: Part, bytes: number): Part {
  const { text, functionCall: call, functionResponse: result } = part;
  if (result) {
    const response = shortenObject(result.response, bytes);
    return response === result.response ? part : { ...part, functionResponse: { ...result, response } };
  }
  if (call) {
    const args = shortenObject(call.args, bytes);
    return args === call.args ? part : { ...part, functionCall: { ...call, args } };
  }
  if (fits(text ?? part.inlineData?.data ?? part.fileData?.fileUri ?? "", bytes)) return part;
  // A provider's signature vouches for the whole text, so it is left behind.
  if (text !== undefined) return { text: shortenText(text, bytes), ...(part.thought && { thought: true }) };
  const fileText = artifactText(part);
  return fileText === undefined ? noteForFile(part) : { text: shortenText(fileText, bytes) };
}

export function noteForFile(part: Part): Part {
  return { text: part.fileData?.note ?? `[A file (${mimeTypeOf(part)}) is left out here.]` };
}

/** The object itself if it fits. Otherwise its small fields stay whole, and its large ones share what is left. */
export function shortenObject(object: JsonObject, bytes: number): JsonObject {
  if (fits(object, bytes)) return object;
  return shortenFields(object, bytes) ?? { result: shortenText(JSON.stringify(object), bytes - '{"result":}'.length) };
}

/** The start and the end of a text, around a note of what was cut. As JSON it takes at most `bytes`, or only the note's. */
export function shortenText(text: string, bytes: number): string {
  if (fits(text, bytes)) return text;
  if (bytes < LEAST_SHOWN_BYTES) return `[${text.length} characters are left out]`;
  const sideBytes = (bytes - NOTE_BYTES) / 2;
  const start = sliceWithin((length) => text.slice(0, length), sideBytes).replace(/\p{Cs}$/u, "");
  const end = sliceWithin((length) => text.slice(Math.max(text.length - length, 0)), sideBytes).replace(/^\p{Cs}/u, "");
  return `${start}\n[… ${text.length - start.length - end.length} characters are cut here …]\n${end}`;
}

/** A slice that nearly fills `bytes`. Each try is shorter by the share that the last was too long. */
function sliceWithin(slice: (length: number) => string, bytes: number): string {
  for (let length = Math.floor(bytes); ; ) {
    const piece = slice(length);
    const size = jsonBytes(piece);
    if (size <= bytes) return piece;
    length = Math.floor((piece.length * bytes) / size);
  }
}

function shortenValue(value: Json, bytes: number): Json {
  if (typeof value === "string") return shortenText(value, bytes);
  const shaped = Array.isArray(value) ? shortenList(value, bytes) : isRecord(value) && shortenFields(value, bytes);
  return shaped || shortenText(JSON.stringify(value), bytes);
}

/** `undefined` when there are too many fields for each to show anything. */
function shortenFields(object: JsonObject, bytes: number): JsonObject | undefined {
  const keys = Object.keys(object);
  let left = bytes - jsonBytes(keys) - keys.length;
  if (left < 0) return undefined;
  const fields = Object.entries(object).map(([key, value]) => ({ key, value, size: jsonBytesUpTo(value, bytes) }));
  for (const [done, field] of fields.toSorted((a, b) => a.size - b.size).entries()) {
    const share = Math.floor(left / (fields.length - done));
    if (field.size > share) {
      if (share < LEAST_SHOWN_BYTES) return undefined;
      field.value = shortenValue(field.value, share);
      field.size = jsonBytes(field.value);
    }
    left -= field.size;
  }
  return Object.fromEntries(fields.map(({ key, value }) => [key, value]));
}

/** The first and the last items, whole, around a note. `undefined` when those two alone are too large. */
function shortenList(list: readonly Json[], bytes: number): Json[] | undefined {
  const countFitting = (itemAt: (count: number) => Json | undefined): number => {
    let left = (bytes - NOTE_BYTES) / 2;
    for (let count = 0; ; count++) {
      left -= jsonBytesUpTo(itemAt(count) ?? null, bytes) + 1;
      if (left < 0) return count;
    }
  };
  const [first, last] = [countFitting((count) => list[count]), countFitting((count) => list.at(-1 - count))];
  if (first === 0 || last === 0) return undefined;
  return [...list.slice(0, first), `[… ${list.length - first - last} items are cut here …]`, ...list.slice(-last)];
}

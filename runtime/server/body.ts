import { isRecord } from "../values/json.js";
import { HttpError } from "./failure.js";

export type Body = Record<string, unknown>;

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface ShapeLimits {
  readonly depth: number;
  readonly values: number;
}

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A request's bytes. `admit` gets the declared size, and then the size so far, and throws to refuse the rest. */
export async function readBytes(
  chunks: Chunks | null,
  declaredBytes: number,
  admit: (bytes: number) => void,
): Promise<Buffer<ArrayBuffer>> {
  if (chunks instanceof ReadableStream && chunks.locked) {
    const cure = "give the handler a request that is unread, such as a clone that was made first";
    throw new HttpError(500, `a middleware has already read the request's body: ${cure}`);
  }
  admit(declaredBytes);
  const read: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks ?? []) {
    size += chunk.length;
    admit(size);
    read.push(chunk);
  }
  return Buffer.concat(read, size);
}

export function checkSize(what: string, bytes: number, limit: number): void {
  if (bytes > limit) throw new HttpError(413, `${what} is larger than the limit of ${limit} bytes`);
}

/** A request's JSON object. No body, or `null`, is an empty one. */
export function parseBody(bytes: Buffer, limits: ShapeLimits): Body {
  if (bytes.length === 0) return {};
  checkShape(bytes, limits);
  const body = parseJson(bytes) ?? {};
  if (!isRecord(body)) throw new HttpError(400, "the body must be a JSON object");
  return body;
}

function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(UTF8.decode(bytes));
  } catch {
    throw new HttpError(400, "the body is not valid JSON in UTF-8");
  }
}

export const [QUOTE = 0, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,[]{}');

/** Depth and values are counted before parsing, so that a body with too much of either is never built. */
function checkShape(json: Buffer, limits: ShapeLimits): void {
  let depth = 0;
  let values = 1;
  for (let at = 0; at < json.length && depth <= limits.depth && values <= limits.values; at++) {
    const byte = json[at];
    if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      depth++;
      values++;
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA) values++;
    else if (byte === QUOTE) at = endOfString(json, at + 1);
  }
  if (depth > limits.depth) throw new HttpError(413, `the body nests deeper than the limit of ${limits.depth} levels`);
  if (values > limits.values) throw new HttpError(413, `the body holds more than the limit of ${limits.values} values`);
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

import { isRecord } from "../values/json.js";
import { HttpError } from "./failure.js";
import type { ServerLimits } from "./limits.js";

export type Body = Record<string, unknown>;

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A request's JSON object. No body, or `null`, is an empty one. */
export async function readBody(
  chunks: AsyncIterable<Uint8Array> | null,
  declaredBytes: number,
  { bodyBytes, depth }: ServerLimits,
): Promise<Body> {
  const checkSize = (bytes: number): void => {
    if (bytes > bodyBytes) throw new HttpError(413, `the body is larger than the limit of ${bodyBytes} bytes`);
  };
  checkSize(declaredBytes);
  const read: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks ?? []) {
    size += chunk.length;
    checkSize(size);
    read.push(chunk);
  }
  if (size === 0) return {};
  const bytes = Buffer.concat(read, size);
  if (nestsDeeper(bytes, depth)) throw new HttpError(413, `the body nests deeper than the limit of ${depth} levels`);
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

const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** Counted before parsing, so that a deep body is never built. */
function nestsDeeper(json: Uint8Array, limit: number): boolean {
  let depth = 0;
  for (let at = 0; at < json.length && depth <= limit; at++) {
    const byte = json[at];
    if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === QUOTE) for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
  }
  return depth > limit;
}

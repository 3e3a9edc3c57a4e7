import { isRecord } from "../values/json.js";
import { HttpError } from "./failure.js";

export type Body = Record<string, unknown>;

export interface BodyLimits {
  readonly bodyBytes: number;
  readonly depth: number;
  readonly values: number;
}

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A request's JSON object. No body, or `null`, is an empty one. */
export async function readBody(
  chunks: AsyncIterable<Uint8Array> | null,
  declaredBytes: number,
  limits: BodyLimits,
): Promise<Body> {
  const { bodyBytes } = limits;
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

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** Depth and values are counted before parsing, so that a body with too much of either is never built. */
function checkShape(json: Uint8Array, limits: BodyLimits): void {
  let depth = 0;
  let values = 1;
  for (let at = 0; at < json.length && depth <= limits.depth; at++) {
    const byte = json[at];
    if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      depth++;
      values++;
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA) values++;
    else if (byte === QUOTE) for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
  }
  if (depth > limits.depth) throw new HttpError(413, `the body nests deeper than the limit of ${limits.depth} levels`);
  if (values > limits.values) throw new HttpError(413, `the body holds more than the limit of ${limits.values} values`);
}

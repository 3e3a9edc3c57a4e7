import { isRecord } from "../../values/json.js";
import { parseExactJson } from "../../values/model-json.js";
import { HttpError } from "../failure.js";
import { measure, type ShapeLimits } from "./json-bytes.js";

export type Body = Record<string, unknown>;

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A number of this many digits is never rounded. */
const EXACT_DIGITS = 15;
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

/**
 * A request's JSON object. No body, or `null`, is an empty one. It is measured first, so that one past the limits is never
 * built. An integer that would come back with other digits is kept as a string of its own.
 */
export function parseBody(bytes: Buffer, limits: ShapeLimits): Body {
  if (bytes.length === 0) return {};
  const { depth, values, digits } = measure(bytes, limits);
  if (depth > limits.depth) throw new HttpError(413, `the body nests deeper than the limit of ${limits.depth} levels`);
  if (values > limits.values) throw new HttpError(413, `the body holds more than the limit of ${limits.values} values`);
  const body = parseJson(bytes, digits > EXACT_DIGITS) ?? {};
  if (!isRecord(body)) throw new HttpError(400, "the body must be a JSON object");
  return body;
}

function parseJson(bytes: Uint8Array, hasLongNumber: boolean): unknown {
  try {
    const text = UTF8.decode(bytes);
    return hasLongNumber ? parseExactJson(text, isPrintedAlike) : JSON.parse(text);
  } catch {
    throw new HttpError(400, "the body is not valid JSON in UTF-8");
  }
}

/** A client in JavaScript writes a large number such as 6e20 in digits, and that must stay a number. */
function isPrintedAlike(digits: string): boolean {
  return Number.isSafeInteger(Number(digits)) || String(Number(digits)) === digits;
}

import { HttpError } from "../failure.js";
import { type SlicedBody, slicesOf } from "./sliced-response.js";

export interface ServedFile {
  readonly name: string;
  readonly mimeType: string;
  readonly bytes: Uint8Array<ArrayBuffer>;
}

/** A browser saves the file or shows it as media. If it ever opens one as a page, that has no script and no origin. */
const INERT_HEADERS = {
  "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
  "x-content-type-options": "nosniff",
  // An `<img>` or a `<script>` sends no `Origin`, so this is what keeps other sites from embedding the file.
  "cross-origin-resource-policy": "same-site",
  "cache-control": "private, no-cache",
  "accept-ranges": "bytes",
};

/** A type, with at most a charset. Whoever saved the file chose the type, so nothing else of it reaches a header. */
const PLAIN_TYPE = /^[\w.+-]{1,127}\/[\w.+-]{1,127}(?:; ?charset=[\w-]{1,40})?(?=;|$)/i;

/** A file's bytes, or those of the request's `Range`, for a link or an `<img>`. */
export function fileBody({ name, mimeType, bytes }: ServedFile, rangeHeader: string | undefined): SlicedBody {
  const range = rangeOf(rangeHeader, bytes.length);
  const sent = bytes.subarray(range?.start, range?.end);
  return {
    status: range ? 206 : 200,
    headers: {
      ...INERT_HEADERS,
      "content-type": PLAIN_TYPE.exec(mimeType)?.[0] ?? "application/octet-stream",
      "content-disposition": dispositionOf(name),
      "content-length": String(sent.length),
      ...(range && { "content-range": `bytes ${range.start}-${range.end - 1}/${bytes.length}` }),
    },
    nextSlice: slicesOf(sent),
  };
}

/** One range of bytes, by which a player seeks. HTTP lets a server answer any other kind with the whole file. */
function rangeOf(header: string | undefined, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? "") ?? [];
  if (size === 0 || (!first && !last)) return undefined;
  const start = first ? Number(first) : Math.max(0, size - Number(last));
  const end = first && last ? Math.min(size, Number(last) + 1) : size;
  if (start < end) return { start, end };
  throw new HttpError(416, "the file has no such range", { "content-range": `bytes */${size}` });
}

/** `filename*` holds the name in any script, and `filename` a plain one for the clients that read only that. */
function dispositionOf(name: string): string {
  const last = name.split("/").findLast(Boolean) ?? "_";
  const whole = last.replace(/[\p{Cc}\p{Cs}\\\u202a-\u202e\u2066-\u2069]/gu, "_");
  const encoded = encodeURIComponent(whole).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${whole.replace(/[^\w .()+,=@-]/gu, "_")}"; filename*=UTF-8''${encoded}`;
}

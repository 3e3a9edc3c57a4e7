import { setTimeout as sleep } from "node:timers/promises";
import { isSafeMethod } from "./operation.js";
import type { ApiRequest } from "./request.js";

const MAX_ATTEMPTS = 3;
const FIRST_BACKOFF_MS = 250;
const MAX_REDIRECTS = 5;
const PASSING_STATUSES: ReadonlySet<number> = new Set([408, 429, 500, 502, 503, 504]);

export interface Reply {
  readonly status: number;
  readonly headers: Headers;
  /** The address that answered. */
  readonly url: URL;
  readonly bytes: Buffer;
  /** Whether the body went on past the limit. */
  readonly isCut: boolean;
}

export interface ExchangeLimits {
  readonly signal: AbortSignal;
  readonly timeoutMs: number;
  readonly maxReplyBytes: number;
}

/** Sends a request and reads its reply. One that is safe is sent again after a passing failure, while there is time. */
export async function exchange(request: ApiRequest, limits: ExchangeLimits): Promise<Reply> {
  const deadline = performance.now() + limits.timeoutMs;
  for (let attempt = 1; ; attempt++) {
    const backoffMs = FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
    const mayRetryIn = (ms: number): boolean =>
      isSafeMethod(request.method) && attempt < MAX_ATTEMPTS && performance.now() + ms < deadline;
    let waitMs = backoffMs;
    try {
      const reply = await followed(request, limits);
      waitMs = askedWaitMs(reply.headers) ?? backoffMs;
      if (!PASSING_STATUSES.has(reply.status) || !mayRetryIn(waitMs)) return reply;
    } catch (error) {
      if (limits.signal.aborted || !mayRetryIn(waitMs)) throw error;
    }
    await sleep(waitMs, undefined, { signal: limits.signal });
  }
}

function askedWaitMs(headers: Headers): number | undefined {
  const asked = headers.get("retry-after") ?? "";
  const ms = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}

async function followed(first: ApiRequest, { signal, maxReplyBytes }: ExchangeLimits): Promise<Reply> {
  for (let request = first, redirects = 0; ; redirects++) {
    const { url, method, headers, body = null } = request;
    const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
    const next = redirects < MAX_REDIRECTS ? redirected(request, response) : undefined;
    if (!next)
      return { status: response.status, headers: response.headers, url, ...(await readUpTo(maxReplyBytes, response)) };
    await response.body?.cancel();
    request = next;
  }
}

/** Where a redirect leads, as far as that can be read. */
export function locationOf({ headers }: Pick<Reply, "headers">, from: URL): URL | undefined {
  const location = headers.get("location");
  return location !== null && URL.canParse(location, from.href) ? new URL(location, from) : undefined;
}

/**
 * The request that a redirect asks for, if it stays within the origin. After a 301 or a 302, a browser would repeat a
 * POST as a GET, whose reply would pass for the POST's success.
 */
function redirected(request: ApiRequest, response: Response): ApiRequest | undefined {
  const url = locationOf(response, request.url);
  if (url?.origin !== request.url.origin || url.username || url.password) return undefined;
  const keeping = isSafeMethod(request.method) ? [301, 302, 303, 307, 308] : [307, 308];
  if (keeping.includes(response.status)) return { ...request, url };
  if (response.status !== 303) return undefined;
  const headers = new Headers(request.headers);
  headers.delete("content-type");
  return { method: "GET", url, headers };
}

/** It counts the bytes as they are after decompression. */
async function readUpTo(maxBytes: number, { body }: Response): Promise<Pick<Reply, "bytes" | "isCut">> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, maxBytes)), isCut: size > maxBytes };
}

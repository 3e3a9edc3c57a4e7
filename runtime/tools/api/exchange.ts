import { setTimeout as sleep } from "node:timers/promises";
import type { ApiCall } from "./api-call.js";
import { isSafeMethod } from "./operation.js";
import { redirected } from "./redirects.js";
import type { ApiRequest } from "./request.js";

const MAX_ATTEMPTS = 3;
const FIRST_BACKOFF_MS = 250;
const MAX_REDIRECTS = 5;
const PASSING_STATUSES: ReadonlySet<number> = new Set([408, 429, 500, 502, 503, 504]);

export interface Reply {
  readonly status: number;
  readonly headers: Headers;
  /** The method and the address of the request that it answers, which a redirect may have changed. */
  readonly method: string;
  readonly url: URL;
  readonly bytes: Buffer;
  /** Whether the body went on past the limit. */
  readonly isCut: boolean;
}

/** Sends a request and reads its reply. One that is safe is sent again after a passing failure, while there is time. */
export async function exchange(request: ApiRequest, call: ApiCall, deadline: number): Promise<Reply> {
  const { signal } = call.ctx;
  for (let attempt = 1; ; attempt++) {
    const backoffMs = FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
    const mayRetryIn = (ms: number): boolean =>
      isSafeMethod(request.method) && attempt < MAX_ATTEMPTS && performance.now() + ms < deadline;
    let waitMs = backoffMs;
    try {
      const reply = await followed(request, call);
      waitMs = askedWaitMs(reply.headers) ?? backoffMs;
      if (!PASSING_STATUSES.has(reply.status) || !mayRetryIn(waitMs)) return reply;
    } catch (error) {
      if (signal.aborted || !mayRetryIn(waitMs)) throw error;
    }
    await sleep(waitMs, undefined, { signal });
  }
}

export function askedWaitMs(headers: Headers): number | undefined {
  const asked = headers.get("retry-after") ?? "";
  const ms = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}

async function followed(first: ApiRequest, call: ApiCall): Promise<Reply> {
  const [{ signal }, { maxReplyBytes }] = [call.ctx, call.endpoint];
  for (let request = first, redirects = 0; ; redirects++) {
    const { url, method, headers, body = null } = request;
    const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
    const next = redirects < MAX_REDIRECTS ? redirected(request, response, call) : undefined;
    if (!next)
      return {
        status: response.status,
        headers: response.headers,
        method,
        url,
        ...(await readUpTo(maxReplyBytes, response)),
      };
    await response.body?.cancel();
    request = next;
  }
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

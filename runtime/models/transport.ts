import { wellFormed } from "../values/model-json.js";
import { failureOf, RequestFailure } from "./failure.js";
import { reportedFailure } from "./reported-failure.js";

export interface Transport {
  /** The address without its query, since the SDKs append their paths to it as text. */
  readonly baseURL: string | undefined;
  readonly fetch: (url: string | URL | Request, init?: RequestInit) => Promise<Response>;
}

/**
 * What an SDK sends its requests through. It adds the address's query, and mends lone surrogates, which every API
 * refuses. It also reads each failure, since the SDKs keep the reason only from a body of their own provider's shape.
 */
export function transportTo(address: string | undefined): Transport {
  const [baseURL, query] = address?.split(/\?(.*)/s) ?? [];
  return {
    baseURL,
    async fetch(url, init) {
      const target = query ? `${url}${String(url).includes("?") ? "&" : "?"}${query}` : url;
      const sent = typeof init?.body === "string" ? { ...init, body: wellFormed(init.body) } : init;
      const response = await fetch(target, sent).catch((error: unknown) => {
        throw new RequestFailure(failureOf(error));
      });
      if (response.ok) return response;
      throw reportedFailure(await response.text().catch(() => ""), response);
    },
  };
}

/** Default headers that remove those which an SDK reads from a variable, as lines of `Name: value`. */
export function withoutHeaders(lines: string | undefined): Record<string, null> {
  return Object.fromEntries((lines?.match(/^[^:\n]+(?=:)/gm) ?? []).map((name) => [name.trim(), null]));
}

import { wellFormed } from "../values/model-json.js";
import { withQuery } from "../values/query.js";
import { failureOf, RequestFailure } from "./failures/failure.js";
import { reportedFailure } from "./failures/reported-failure.js";
import { withRequest } from "./failures/wrong-path.js";

const MAX_REDIRECTS = 5;

export interface Transport {
  /** The address without its query, since the SDKs append their paths to it as text. */
  readonly baseURL: string | undefined;
  readonly fetch: (url: string | URL | Request, init?: RequestInit) => Promise<Response>;
}

/**
 * What an SDK sends its requests through. It adds the address's query and the model's headers, and mends lone
 * surrogates, which every API refuses. It also reads each failure, since the SDKs keep the reason only from a body of
 * their own provider's shape.
 */
export function transportTo(address: string | undefined, headers: Readonly<Record<string, string>> = {}): Transport {
  const own = Object.entries(headers);
  const [baseURL, query] = address?.split(/\?(.*)/s) ?? [];
  return {
    baseURL,
    async fetch(url, init) {
      const target = query ? `${url}${String(url).includes("?") ? "&" : "?"}${query}` : url;
      const sent = typeof init?.body === "string" ? { ...init, body: wellFormed(init.body) } : init;
      const response = await (own.length > 0 || query
        ? fetchWith(own, query ?? "", String(target), sent)
        : fetch(target, sent)
      ).catch((error: unknown) => {
        throw new RequestFailure(failureOf(error));
      });
      if (response.ok) return response;
      const { failure } = reportedFailure(await response.text().catch(() => ""), response);
      throw new RequestFailure(withRequest(failure, response.url || String(target), init?.method));
    },
  };
}

/** `fetch` would take these headers along to any server that it is redirected to, and leave the query behind, so only a move within the origin is followed. */
async function fetchWith(
  own: readonly [string, string][],
  query: string,
  address: string,
  init: RequestInit = {},
): Promise<Response> {
  const headers = new Headers(init.headers);
  for (const [name, value] of own) headers.set(name, value);
  for (let url = new URL(address), left = MAX_REDIRECTS; ; left--) {
    const response = await fetch(url, { ...init, headers, redirect: "manual" });
    const { status } = response;
    const location = status >= 300 && status < 400 && response.headers.get("location");
    if (!location) return response;
    await response.body?.cancel();
    const next = new URL(location, url);
    if (next.origin !== url.origin || left === 0 || (status !== 307 && status !== 308)) {
      const message = `the server redirects to ${next.origin}${next.pathname}, and the model's headers are not sent there`;
      throw new RequestFailure({ kind: "final", status, message });
    }
    url = withQuery(next, query);
  }
}

/** Default headers that remove those which an SDK reads from a variable, as lines of `Name: value`. */
export function withoutHeaders(lines: string | undefined): Record<string, null> {
  return Object.fromEntries((lines?.match(/^[^:\n]+(?=:)/gm) ?? []).map((name) => [name.trim(), null]));
}

import { withQuery } from "../../values/query.js";
import type { ApiCall } from "./api-call.js";
import { isSafeMethod } from "./operation.js";
import type { ApiRequest } from "./request.js";
import { isPathOf, spelledBy } from "./routes.js";

interface Answer {
  readonly status: number;
  readonly headers: Headers;
}

/** Where a redirect leads, as far as that can be read. */
export function locationOf({ headers }: Pick<Answer, "headers">, from: URL): URL | undefined {
  const location = headers.get("location");
  return location !== null && URL.canParse(location, from.href) ? new URL(location, from) : undefined;
}

/**
 * The same request at the address that a redirect names, if the call may go there. After a 301 or a 302, a browser
 * would repeat a POST as a GET, whose reply would pass for the POST's success.
 */
export function redirected(request: ApiRequest, answer: Answer, call: ApiCall): ApiRequest | undefined {
  const keeping = isSafeMethod(request.method) ? [301, 302, 303, 307, 308] : [307, 308];
  return keeping.includes(answer.status) ? movedTo(locationOf(answer, request.url), request, call) : undefined;
}

/** The GET for the result that a 303 points to, if the call may go there. */
export function resultRequest(request: ApiRequest, location: URL | undefined, call: ApiCall): ApiRequest | undefined {
  const headers = new Headers(request.headers);
  headers.delete("content-type");
  return movedTo(location, { method: "GET", url: request.url, headers }, call);
}

function movedTo(url: URL | undefined, request: ApiRequest, call: ApiCall): ApiRequest | undefined {
  if (url?.origin !== request.url.origin || url.username || url.password) return undefined;
  if (!mayReach(url, request.method, call)) return undefined;
  return { ...request, url: withQuery(url, call.endpoint.url.search.slice(1)) };
}

/** Any request may stay with its operation. A safe one may also go to an open operation, or out of the document. */
function mayReach({ pathname, searchParams }: URL, method: string, { operation, endpoint }: ApiCall): boolean {
  const base = endpoint.url.pathname.replace(/\/+$/, "");
  const path = `${pathname}/`.startsWith(`${base}/`) ? pathname.slice(base.length) || "/" : undefined;
  const allowed = [operation, ...endpoint.openOperations].filter((one) => one.method === method);
  if (path !== undefined && allowed.some((one) => isPathOf(one, path, searchParams))) return true;
  if (!isSafeMethod(method)) return false;
  // A server may serve the document under another prefix too, such as that of another version.
  const segments = pathname.split("/");
  const tails = segments.slice(1).map((_, index) => `/${segments.slice(index + 1).join("/")}`);
  return (path === undefined ? tails : [path]).every((one) => spelledBy(one, endpoint.closedPaths) === undefined);
}

import { HIDDEN } from "../../values/secrets/credentials.js";
import type { ApiFailure } from "./failure.js";

/** What a server answers when it has no such route. */
const NO_ROUTE: ReadonlySet<number | undefined> = new Set([404, 405, 410, 501]);
/** Some gateways take a key in the path. No word, date or model's name has such a run of letters and digits. */
const LIKE_A_KEY = /(?=[a-z]*\d)[a-z\d]{10}|[a-z]{24}/i;

/** The failure with its request's method and path, if its status may blame those. The query is left out. */
export function withRequest(failure: ApiFailure, address: string | undefined, method = "POST"): ApiFailure {
  const path = NO_ROUTE.has(failure.status) ? URL.parse(address ?? "")?.pathname : undefined;
  if (path === undefined) return failure;
  const keys = path.split("/").filter((segment) => LIKE_A_KEY.test(segment));
  const hide = (text: string): string => keys.reduce((kept, key) => kept.replaceAll(key, HIDDEN), text);
  // The server's own words often quote the path.
  return { ...failure, request: `${method} ${hide(path)}`, message: hide(failure.message) };
}

import { AdkError } from "../../core/error.js";
import { isHeaderName, isHeaderValue } from "../../values/headers.js";
import { isFramingHeader } from "./headers.js";
import type { ApiOperation } from "./operation.js";

/** A header whose whole value is the text under this key of each run's `locals`. */
export interface FromLocals {
  readonly fromLocals: string;
}

/** Where an API is, and what holds for each of its calls. */
export interface Endpoint {
  /** Such as `the API "billing"`. */
  readonly label: string;
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  /** The headers that each call takes from its run's locals. */
  readonly localHeaders: readonly (readonly [header: string, key: string])[];
  /** The headers of a reply that a call gives. */
  readonly replyHeaders: readonly string[];
  readonly credentials: readonly string[];
  /** The safe operations that are granted and need no approval, so that a redirect may lead to them. */
  readonly openOperations: readonly ApiOperation[];
  /** The templates of the document's other safe operations. */
  readonly closedPaths: readonly string[];
  readonly timeoutMs: number;
  readonly maxReplyBytes: number;
}

/** Node would refuse such an address later, with an error that quotes it. */
export function checkedUrl(text: string, label: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new AdkError("config", `${label} needs an http or https URL without a user name or password`);
}

/** The values are trimmed, since one that was read from a file often ends in a line break. */
export function checkedHeaders(
  given: Readonly<Record<string, string | FromLocals>>,
  label: string,
): Pick<Endpoint, "headers" | "localHeaders"> {
  const fixed: [string, string][] = [];
  const localHeaders: [string, string][] = [];
  for (const [name, value] of Object.entries(given)) {
    const isSendable = typeof value === "string" ? isHeaderValue(value.trim()) : typeof value?.fromLocals === "string";
    if (!isHeaderName(name) || isFramingHeader(name) || !isSendable)
      throw new AdkError("config", `${label} cannot send the header ${JSON.stringify(name)} as it is given`);
    if (typeof value === "string") fixed.push([name, value.trim()]);
    else localHeaders.push([name, value.fromLocals]);
  }
  return { headers: Object.fromEntries(fixed), localHeaders };
}

import { AdkError } from "../../core/error.js";
import { isHeaderName, isHeaderValue } from "../../values/headers.js";
import { isFramingHeader } from "./headers.js";
import type { ApiOperation } from "./operation.js";

/** Where an API is, and what holds for each of its calls. */
export interface Endpoint {
  /** Such as `the API "billing"`. */
  readonly label: string;
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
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
export function checkedHeaders(headers: Readonly<Record<string, string>>, label: string): Record<string, string> {
  const entries = Object.entries(headers).map(([name, value]) => [name, value.trim()] as const);
  const [refused] =
    entries.find(([name, value]) => !isHeaderName(name) || isFramingHeader(name) || !isHeaderValue(value)) ?? [];
  if (refused === undefined) return Object.fromEntries(entries);
  throw new AdkError("config", `${label} cannot send the header ${JSON.stringify(refused)} as it is given`);
}

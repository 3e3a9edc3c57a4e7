import { isHeaderName, isHeaderValue } from "../values/headers.js";
import type { ModelDeclaration } from "./reference.js";

/** What is wrong with a model's declaration. No value is quoted, as `fetch` would do, since it may be a secret. */
export function declarationProblem({
  baseUrl,
  headers = {},
  retries = 0,
  price,
}: Partial<ModelDeclaration>): string | undefined {
  if (baseUrl !== undefined) {
    const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
    if (url?.protocol !== "http:" && url?.protocol !== "https:")
      return "its address must start with http:// or https://";
    if (url.username || url.password) return "its address cannot hold a user or a password; send those in a header";
  }
  for (const [name, value] of Object.entries(headers)) {
    if (!isHeaderName(name)) return `${JSON.stringify(name)} cannot name an HTTP header`;
    if (!isHeaderValue(value.trim())) return `its header ${name} holds characters that no header may`;
  }
  if (!Number.isInteger(retries) || retries < 0) return "its retries must be a whole number of at least 0";
  if (price && ![price.input, price.cachedInput ?? 0, price.output].every((one) => Number.isFinite(one) && one >= 0))
    return "its price needs an input and an output of at least 0";
  return undefined;
}

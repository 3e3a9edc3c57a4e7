import { isHeaderName, isHeaderValue } from "../values/headers.js";
import type { ModelDeclaration } from "./reference.js";

/** What is wrong with a model's declaration. No value is quoted, as `fetch` would do, since it may be a secret. */
export function declarationProblem({
  baseUrl,
  headers = {},
  retries = 0,
  price,
}: Partial<ModelDeclaration>): string | undefined {
  const flaw = baseUrl === undefined ? undefined : addressProblem(baseUrl);
  if (flaw) return flaw;
  for (const [name, value] of Object.entries(headers)) {
    if (!isHeaderName(name)) return `${JSON.stringify(name)} cannot name an HTTP header`;
    if (!isHeaderValue(value.trim())) return `its header ${name} holds characters that no header may`;
  }
  if (!Number.isInteger(retries) || retries < 0) return "its retries must be a whole number of at least 0";
  if (price && ![price.input, price.cachedInput ?? 0, price.output].every((one) => Number.isFinite(one) && one >= 0))
    return "its price needs an input and an output of at least 0";
  return undefined;
}

/** What is wrong with a model's address, which may come from a `variable`. */
export function addressProblem(address: string, variable?: string): string | undefined {
  const subject = variable === undefined ? "its address" : `its address, in ${variable},`;
  const url = URL.parse(address);
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    return `${subject} must be a URL that starts with http:// or https://`;
  if (url.username || url.password) return `${subject} cannot hold a user or a password; send those in a header`;
  return undefined;
}

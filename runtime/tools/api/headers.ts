/** These carry credentials, choose a format, route a request, or change its method. */
const RESERVED =
  /^(accept(-encoding)?|authorization|cookie|content-type|proxy-.*|forwarded|x-forwarded-(host|prefix|proto)|x-(http-)?method(-override)?|x-(original|rewrite)-url)$/i;

/** Whether `fetch` sets this header itself, and so ignores or refuses another value. */
export function isFramingHeader(name: string): boolean {
  return /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|content-length)$/i.test(name);
}

/** Whether a model's argument may set this header, beside those that are configured. */
export function isOpenHeader(name: string, configured: readonly string[]): boolean {
  if (RESERVED.test(name) || isFramingHeader(name)) return false;
  return !configured.some((other) => other.toLowerCase() === name.toLowerCase());
}

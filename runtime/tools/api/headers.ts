/** These carry credentials, frame or route a request, or change its method. */
const RESERVED =
  /^(accept|accept-encoding|authorization|cookie|host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-(type|length)|proxy-.*|forwarded|x-forwarded-(host|prefix|proto)|x-(http-)?method(-override)?|x-(original|rewrite)-url)$/i;

export function isHeaderName(name: string): boolean {
  return /^[\w!#$%&'*+.^`|~-]+$/.test(name);
}

export function isHeaderValue(value: string): boolean {
  return !/[^\t -~\xa0-\xff]/.test(value);
}

/** Whether a model's argument may set this header, beside those that are configured. */
export function isOpenHeader(name: string, configured: readonly string[]): boolean {
  return !RESERVED.test(name) && !configured.some((other) => other.toLowerCase() === name.toLowerCase());
}

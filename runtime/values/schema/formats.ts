import type { StringFormat } from "../../core/json-schema.js";
import { isDate, isDateTime, isDuration, isTime } from "./dates.js";

export interface Format {
  readonly noun: string;
  readonly example: string;
  readonly test: (text: string) => boolean;
}

/** The formats that the validator enforces. */
export const FORMATS: Readonly<Record<StringFormat, Format>> = {
  date: { noun: "a date", example: "2024-01-31", test: isDate },
  "date-time": { noun: "a date and time", example: "2024-01-31T09:30:00Z", test: isDateTime },
  time: { noun: "a time with its offset", example: "09:30:00Z", test: isTime },
  duration: { noun: "an ISO duration", example: "P1DT2H30M", test: isDuration },
  email: { noun: "an email address", example: "ada@example.com", test: isEmail },
  hostname: { noun: "a host name", example: "www.example.com", test: isHostname },
  ipv4: { noun: "an IPv4 address", example: "192.0.2.1", test: isIpv4 },
  ipv6: { noun: "an IPv6 address", example: "2001:db8::1", test: isIpv6 },
  uri: { noun: "an absolute URI", example: "https://example.com/a%20b", test: isUri },
  "uri-reference": { noun: "a URI or a relative one", example: "../a%20b", test: isUriReference },
  uuid: { noun: "a UUID", example: "123e4567-e89b-42d3-a456-426614174000", test: isUuid },
};

function isUuid(text: string): boolean {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);
}

function isHostname(text: string): boolean {
  return text.length <= 253 && text.split(".").every((label) => /^(?!-)[a-z\d-]{1,63}(?<!-)$/i.test(label));
}

function isIpv4(text: string): boolean {
  return (
    /^(\d{1,3}\.){3}\d{1,3}$/.test(text) && text.split(".").every((part) => Number(part) < 256 && !/^0./.test(part))
  );
}

function isIpv6(text: string): boolean {
  return /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);
}

/** A mailbox of RFC 5321, which allows a quoted name and an address in brackets. */
function isEmail(text: string): boolean {
  const at = text.lastIndexOf("@");
  if (at < 0 || text.length > 254) return false;
  const [name, domain] = [text.slice(0, at), text.slice(at + 1)];
  const isName =
    name.split(".").every((atom) => /^[\w!#$%&'*+/=?^`{|}~-]+$/.test(atom)) || /^"([ !#-[\]-~]|\\[ -~])*"$/.test(name);
  const [, v6, address] = /^\[(IPv6:)?(.*)\]$/i.exec(domain) ?? [];
  return isName && (address === undefined ? isHostname(domain) : v6 ? isIpv6(address) : isIpv4(address));
}

const SCHEME = /^[a-z][a-z\d+.-]*:/i;
const AUTHORITY = /^\/\/(?:[\w.~!$&'()*+,;=%:-]*@)?(?:\[([^\]]*)\]|[\w.~!$&'()*+,;=%-]*)(?::\d*)?(?=[/?#]|$)/;
const PATH_ONWARDS = /^[\w.~!$&'()*+,;=%:@/?-]*(?:#[\w.~!$&'()*+,;=%:@/?-]*)?$/;

function isUri(text: string): boolean {
  return SCHEME.test(text) && isUriReference(text);
}

/** By the grammar of RFC 3986. `URL` would not do, since it mends what is wrong. */
function isUriReference(text: string): boolean {
  const rest = text.replace(SCHEME, "");
  // Without a scheme, a colon in the first segment would be read as the end of one.
  if (/%(?![\da-f]{2})/i.test(text) || (rest === text && /^[^/?#]*:/.test(text))) return false;
  if (!rest.startsWith("//")) return PATH_ONWARDS.test(rest);
  const [authority, address] = AUTHORITY.exec(rest) ?? [];
  if (authority === undefined || !PATH_ONWARDS.test(rest.slice(authority.length))) return false;
  return address === undefined || isIpv6(address) || /^v[\da-f]+\.[\w.~!$&'()*+,;=:-]+$/i.test(address);
}

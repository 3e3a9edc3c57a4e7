import type { Json } from "../../core/json.js";
import { isRecord } from "../../values/json.js";

const CREDENTIAL_NAME = /auth|key|token|secret|passw|cookie|credential|session|sig(nature)?$/i;
const SETTING_NAME = /(^|[-_])(id|name|version|tenant|region|org|organization|project|account|agent|language|accept)$/i;
/** A shorter value occurs in ordinary data by chance. */
const SHORTEST_IN_REPLY = 8;

/**
 * The credentials among an API's settings, as a server could quote them. `guarded` names the headers that hold one
 * unless they are named like a setting, whose value is ordinary data in a reply.
 */
export function credentialsOf(
  url: URL,
  headers: Readonly<Record<string, string>>,
  guarded: readonly string[] = [],
): string[] {
  const values = [...Object.entries(headers), ...url.searchParams]
    .filter(([name]) => CREDENTIAL_NAME.test(name) || (guarded.includes(name) && !SETTING_NAME.test(name)))
    .flatMap(([name, value]) => [value.trim(), ...partsOf(name, value.trim())]);
  const forms = new Set([...values, ...values.map(encodeURIComponent)]);
  return [...forms].filter(Boolean).sort((a, b) => b.length - a.length);
}

function partsOf(name: string, value: string): string[] {
  if (/^cookie$/i.test(name)) return value.split(";").map((cookie) => cookie.replace(/^[^=]*=/, "").trim());
  const token = value.replace(/^\S+\s+/, "");
  if (!/^basic\s/i.test(value)) return [token];
  // Some services take their key as the user's name, with no password.
  const [user = "", password] = Buffer.from(token, "base64").toString().split(/:(.*)/s);
  return [token, password || user];
}

/** Hides these very values and nothing else, since a reply's own data may well look like a secret. */
export function withoutCredentials(reply: Json, credentials: readonly string[]): Json {
  const hidden = credentials.filter((secret) => secret.length >= SHORTEST_IN_REPLY);
  const inText = (text: string): string => hidden.reduce((kept, secret) => kept.replaceAll(secret, "[secret]"), text);
  const inValue = (value: Json): Json => {
    if (typeof value === "string") return inText(value);
    if (Array.isArray(value)) return value.map(inValue);
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [inText(key), inValue(item)]));
  };
  return hidden.length === 0 ? reply : inValue(reply);
}

/** What stands in the place of a secret. */
export const HIDDEN = "[secret]";

const CREDENTIAL_NAME = /auth|key|token|secret|passw|cookie|credential|session|sig(nature)?$|^code$/i;
const SETTING_NAME =
  /(^|[-_])(id|name|version|tenant|region|org|organization|project|team|workspace|account|agent|language|accept)$/i;
/** The pattern for a much longer secret would overflow the stack, so only its usual forms are looked for. */
const LONGEST_PATTERN = 2048;
const ENTITIES: Readonly<Record<string, string>> = {
  "&": "amp",
  "<": "lt",
  ">": "gt",
  '"': "quot",
  "'": "apos",
  "/": "sol",
  "+": "plus",
  "=": "equals",
};

/**
 * The credentials in the query and the headers that a server is sent, as it could quote them. `guarded` names the headers that hold one
 * unless they are named like a setting, whose value is ordinary data in a reply.
 */
export function credentialsOf(
  address: string | undefined,
  headers: Readonly<Record<string, string>>,
  guarded: readonly string[] = [],
): string[] {
  const query = new URLSearchParams(/\?([^#]*)/.exec(address ?? "")?.[1]);
  const values = [...Object.entries(headers), ...query]
    .filter(([name]) => isCredentialName(name) || (guarded.includes(name) && !SETTING_NAME.test(name)))
    .flatMap(([name, value]) => [value.trim(), ...partsOf(name, value.trim())]);
  return [...new Set(values)].filter(Boolean).sort((a, b) => b.length - a.length);
}

export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name);
}

/** What a server could quote of a credential alone: each cookie, the token after a scheme, or a Basic password. */
export function partsOf(name: string, value: string): string[] {
  if (/^cookie$/i.test(name)) return value.split(";").map((cookie) => cookie.replace(/^[^=]*=/, "").trim());
  const token = value.replace(/^\S+\s+/, "");
  if (!/^basic\s/i.test(value)) return [token];
  // Some services take their key as the user's name, with no password.
  const [user = "", password] = Buffer.from(token, "base64").toString().split(/:(.*)/s);
  return [token, password || user];
}

/** What matches a secret as it is, and with any of its signs escaped as in a URL, in HTML or in JSON. */
export function spellingsOf(secret: string): (RegExp | string)[] {
  if (secret.length <= LONGEST_PATTERN) return [new RegExp(secret.replace(/[^A-Za-z\d]/gu, signPattern), "g")];
  return [secret, JSON.stringify(secret).slice(1, -1), new URLSearchParams({ "": secret }).toString().slice(1)];
}

function signPattern(sign: string): string {
  const hex = (code: number, width: number): string =>
    code
      .toString(16)
      .padStart(width, "0")
      .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const code = sign.codePointAt(0) ?? 0;
  const entities = [`#0*${code}`, `#[xX]0*${hex(code, 1)}`, ENTITIES[sign]].filter(Boolean);
  // An escape comes before the sign itself, which may be its first character.
  const forms = new Set([
    `&(?:amp;)?(?:${entities.join("|")});`,
    Array.from(Buffer.from(sign), (byte) => `%(?:25)?${hex(byte, 2)}`).join(""),
    sign
      .split("")
      .map((unit) => `\\\\u${hex(unit.charCodeAt(0), 4)}`)
      .join(""),
    literal(sign === "/" ? "\\/" : sign === " " ? "+" : JSON.stringify(sign).slice(1, -1)),
    literal(sign),
  ]);
  return `(?:${[...forms].join("|")})`;
}

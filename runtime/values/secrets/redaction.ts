import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { isAdkError, messageOf } from "../../core/error.js";
import { HIDDEN, spellingsOf } from "./credentials.js";

/** A shorter value is also found inside ordinary words and numbers, so it is hidden only where it stands alone. */
const LONG_SECRET = 6;
/** A shorter value is a setting, such as `1` or `eu`, and no secret. */
const SHORTEST_SECRET = 4;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|_PASS|CREDENTIALS?|AUTH|AUTHORIZATION)$/i;
/** A name such as `STRIPE_KEY_LIVE` has the telling word inside it. So do some settings, which their last word gives away. */
const INNER_SECRET_NAME = /(^|_)(KEY|TOKEN|SECRET|PASSWORD|PASSWD)_/i;
const SETTING_NAME = /_(FILE|PATH|DIR|UR[LI]|ENDPOINT|HOST|ID|NAME|TYPE|PREFIX|HEADER|ALGORITHM|TTL|LIMIT)$/i;
const SHORTEST_INNER_SECRET = 8;

/** A password may hold a slash, so what follows a colon counts as one unless it reads as a port. */
const URL_CREDENTIALS = /(?<=\w:\/\/)(?:[^\s/:]{0,256}:(?!\d{1,5}[/?#])\S{0,512}|[^\s/?#]{1,512})(?=@)/g;
const QUERY_SECRET = /(?<=[?&][\w-]{0,32}(?:key|token|secret|password|signature|sig)=)[^\s&#"']+/gi;
/** A field of a connection string, whose value may be in quotes or braces. */
const FIELD_SECRET =
  /(?<=(?:password|passwd|pwd|secret|token|(?:api|access|account)_?key)=|password = )(?!\[secret\])(?:'(?:[^'\\]|\\.){0,512}'|"[^"]{0,512}"|\{[^}]{0,512}\}|[^\s;"']+)/gi;
const HEADER_SECRET = /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{16,}/g;

/** An absolute path: in quotes, where it may hold spaces, or bare. */
const PATH =
  /(?<=(['"`]))(?:file:\/\/|\/|[A-Z]:[\\/]|\\\\)[^'"`\n]*(?=\1)|(?<![\w.~…/\\\]-])(?:file:\/\/|\/(?!\/)|[A-Z]:[\\/]|\\\\)[^\s'"`,;()<>]+/gi;
/** What may be the rest of a folder's name after a space, and the path below that folder. */
const AFTER_SPACE = /^((?: [^\s'"`,;:<>/\\]{1,64}){1,4})[\\/][^\s'"`,;()<>]*/;
const LONGEST_PATH = 1024;

/** The text without these values, those of the process's secret-looking variables, or credentials in a URL, a field or a header. */
export function redact(text: string, secrets: readonly string[]): string {
  const variables = Object.entries(process.env).flatMap(([name, value]) =>
    value && isSecret(name, value) ? value : [],
  );
  let hidden = hideSecrets(text, [...secrets, ...variables]);
  for (const pattern of [URL_CREDENTIALS, QUERY_SECRET, HEADER_SECRET, FIELD_SECRET])
    hidden = hidden.replace(pattern, HIDDEN);
  return hidden;
}

/** The text without these values, in any of their spellings. */
export function hideSecrets(text: string, secrets: readonly string[]): string {
  // The longest goes first, since one secret may hold another.
  return secrets
    .filter((secret) => secret.length >= SHORTEST_SECRET && mayHold(text, secret))
    .sort((a, b) => b.length - a.length)
    .flatMap(spellingsOf)
    .reduce<string>(hide, text);
}

/** No spelling changes a letter or a digit. This spares most secrets their pattern, which is slow to compile. */
function mayHold(text: string, secret: string): boolean {
  return secret.split(/[^A-Za-z\d]+/).every((run) => text.includes(run));
}

function isSecret(name: string, value: string): boolean {
  if (SECRET_NAME.test(name)) return true;
  return INNER_SECRET_NAME.test(name) && !SETTING_NAME.test(name) && value.length >= SHORTEST_INNER_SECRET;
}

function hide(text: string, spelling: RegExp | string): string {
  return text.replaceAll(spelling, (found, at: number) => {
    const isInWord = WORD_CHARACTER.test(`${text[at - 1] ?? ""}${text[at + found.length] ?? ""}`);
    return found.length < LONG_SECRET && isInWord ? found : HIDDEN;
  });
}

/**
 * What a model or a session's log is told of a failure: its message, without secrets or the folders of this host.
 * An `AdkError` that wraps no other failure was written to be read, and keeps its paths.
 */
export function describeFailure(error: unknown, secrets: readonly string[]): string {
  const message = redact(messageOf(error), secrets);
  if (isAdkError(error) && error.cause === undefined) return message;
  const named = pathsOf(error).reduce((kept, path) => kept.replaceAll(path, () => withoutFolders(path)), message);
  return withoutHostFolders(named);
}

function withoutHostFolders(text: string): string {
  let kept = "";
  let end = 0;
  for (const { 0: start, index } of text.matchAll(PATH)) {
    if (index < end) continue;
    const path = acrossSpaces(start, text.slice(index, index + LONGEST_PATH));
    kept += text.slice(end, index) + (isHostPath(path) ? withoutFolders(path) : path);
    end = index + path.length;
  }
  return kept + text.slice(end);
}

/** The whole of the path that opens `text`, where `start` is its part before the first space. */
function acrossSpaces(start: string, text: string): string {
  const [more, words = ""] = AFTER_SPACE.exec(text.slice(start.length)) ?? [];
  if (!more) return start;
  // The disk tells a folder's name from a sentence. Failing that, a name has one more word, or does not end in lower case.
  const readsAsName = !/(\.\w{0,5}|:)$/.test(start) && /^ \S+$| [^\p{Ll}\s]\S*$/u.test(words);
  const goesOn = existsSync(start + words) || (readsAsName && !existsSync(start));
  return goesOn ? acrossSpaces(start + more, text) : start;
}

/** The absolute paths that Node's own errors name, in the error and in its causes. */
function pathsOf(error: unknown): string[] {
  const chain = new Set([Object(error)]);
  for (const { cause } of chain) if (cause) chain.add(Object(cause));
  return [...chain]
    .flatMap(({ syscall, path, dest }) => (syscall ? [path, dest] : []))
    .filter((path) => typeof path === "string" && path.length > 1 && isAbsolute(path));
}

function withoutFolders(path: string): string {
  return `…/${path.split(/[\\/]/).at(-1)}`;
}

/** A route such as `/v1/orders` reads as a path too. It is told apart by having no such folder on this host. */
function isHostPath(path: string): boolean {
  if (!path.startsWith("/")) return true;
  const [, top, below] = path.split("/");
  return top !== "" && below !== undefined && existsSync(`/${top}`);
}

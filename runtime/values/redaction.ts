import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { isAdkError, messageOf } from "../core/error.js";

const HIDDEN = "[secret]";
/** A shorter value is also found inside ordinary words and numbers, so it is hidden only where it stands alone. */
const LONG_SECRET = 6;
/** A shorter value is a setting, such as `1` or `eu`, and no secret. */
const SHORTEST_SECRET = 4;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|_PASS|CREDENTIALS?|AUTH|AUTHORIZATION)$/i;

/** A password may hold a slash, so what follows a colon counts as one unless it reads as a port. */
const URL_CREDENTIALS = /(?<=\w:\/\/)(?:[^\s/:]{0,256}:(?!\d{1,5}[/?#])\S{0,512}|[^\s/?#]{1,512})(?=@)/g;
const QUERY_SECRET = /(?<=[?&][\w-]{0,32}(?:key|token|secret|password|signature|sig)=)[^\s&#"']+/gi;
const HEADER_SECRET = /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{16,}/g;

/** An absolute path: in quotes, where it may hold spaces, or bare. */
const PATH =
  /(?<=(['"`]))(?:file:\/\/|\/|[A-Z]:[\\/]|\\\\)[^'"`\n]*(?=\1)|(?<![\w.~…/\\\]-])(?:file:\/\/|\/(?!\/)|[A-Z]:[\\/]|\\\\)[^\s'"`,;()<>]+/gi;

/** The text without these values, those of the process's secret-looking variables, or credentials in a URL or a header. */
export function redact(text: string, secrets: readonly string[]): string {
  const variables = Object.entries(process.env).flatMap(([name, value]) => (SECRET_NAME.test(name) && value) || []);
  const forms = [...secrets, ...variables]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      new URLSearchParams({ "": secret }).toString().slice(1),
    ]);
  // The longest goes first, since one secret may hold another.
  let hidden = forms.sort((a, b) => b.length - a.length).reduce(hide, text);
  for (const pattern of [URL_CREDENTIALS, QUERY_SECRET, HEADER_SECRET]) hidden = hidden.replace(pattern, HIDDEN);
  return hidden;
}

function hide(text: string, secret: string): string {
  return text.replaceAll(secret, (found, at: number) => {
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
  return named.replace(PATH, (path) => (isHostPath(path) ? withoutFolders(path) : path));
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

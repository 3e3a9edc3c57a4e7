/** `find_station` and `find-station` become `FindStation`. Letters of any script are kept. */
export function pascalCase(name: string): string {
  const words = name.split(/[^\p{L}\p{Nd}\p{Mn}\p{Mc}]+/u);
  return words.map((word) => word.replace(/^./u, (first) => first.toUpperCase())).join("");
}

/** Why some provider would refuse a tool of this name, or `undefined` when all accept it. */
export function toolNameProblem(name: string): string | undefined {
  if (/^[A-Za-z_][A-Za-z0-9_-]{0,63}$/.test(name)) return undefined;
  return `providers refuse the tool name ${JSON.stringify(name)}: use up to 64 ASCII letters, digits, _ and -, and start with a letter or _`;
}

/** A user's id, a session's id and an artifact's name of this length still fit in Node's 16 KiB of headers, encoded. */
const LONGEST_URL_NAME = 512;

export const URL_NAME_RULE = `at most ${LONGEST_URL_NAME} characters of well-formed text, and not "." or ".."`;

/** Whether a URL can hold this name. What is stored under any other could be neither read nor deleted over HTTP. */
export function fitsInUrl(name: string): boolean {
  return name !== "." && name !== ".." && name.length <= LONGEST_URL_NAME && !/\p{Cs}/u.test(name);
}

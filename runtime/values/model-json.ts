// JSON as a model writes it.

/** A string, which is passed over, or a number. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const FENCED = /^[ \t]*(`{3,}|~{3,})[ \t]*(?:json\w*)?[ \t]*$\s*(.*?)\s*^[ \t]*\1[ \t]*$/gims;
const FENCED_IN_LINE = /^`{3}(?:json)?(.*)`{3}$/is;

/**
 * `JSON.parse`, but an integer past 2⁵³ is kept exactly, as a string of its digits. A tool that takes text then gets the
 * very value, and one that takes a number refuses it, where rounding would give either one another value in silence.
 * `staysNumber` is given the digits of each integer, and may spare others.
 */
export function parseExactJson(text: string, staysNumber = isSafe): unknown {
  const value: unknown = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const exact = (token: string): string => {
    const digits = /^(-?\d+)(?:\.0+)?$/.exec(token)?.[1];
    return digits === undefined || staysNumber(digits) ? token : `"${digits}"`;
  };
  return JSON.parse(text.replace(TOKEN, exact));
}

function isSafe(digits: string): boolean {
  return Number.isSafeInteger(Number(digits));
}

/** The JSON text in a reply: that of its one Markdown fence, where it has one and is no JSON itself. */
export function unfenced(reply: string): string {
  const text = reply.trim();
  if (/^[[{"]/.test(text)) return text;
  const [only, another] = text.matchAll(FENCED);
  return (another ? undefined : (only?.[2] ?? FENCED_IN_LINE.exec(text)?.[1])) ?? text;
}

/** The output of `JSON.stringify` with U+FFFD for each lone surrogate, which is the only kind that it writes as an escape. */
export function wellFormed(json: string): string {
  if (!/\\ud[89a-f]/.test(json)) return json;
  return json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escaped) => (escaped === "\\\\" ? escaped : "\ufffd"));
}

/** Escapes the line breaks and tabs that a model leaves bare inside a string, as it often does in code. */
export function withEscapedBreaks(text: string): string {
  return text.replace(TOKEN, (token) => token.replace(/[\n\r\t]/g, (bare) => JSON.stringify(bare).slice(1, -1)));
}

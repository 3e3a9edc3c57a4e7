import { valid, validRange } from "@renovatebot/pep440";
import { MARKER_VALUES } from "./target.js";
import { allows } from "./versions.js";
import { normalName } from "./wheel-name.js";

type MarkerValues = ReadonlyMap<string, string>;

const TOKEN = /"[^"]*"|'[^']*'|[<>=!~]+|not\s+in\b|[\w.]+|\S/g;
const MAX_TOKENS = 1000;

const TEXT_OPERATORS = new Map<string, (left: string, right: string) => boolean>([
  ["==", (left, right) => left === right],
  ["===", (left, right) => left === right],
  ["!=", (left, right) => left !== right],
  ["<", (left, right) => left < right],
  ["<=", (left, right) => left <= right],
  [">", (left, right) => left > right],
  [">=", (left, right) => left >= right],
  ["in", (left, right) => right.includes(left)],
  ["not in", (left, right) => !right.includes(left)],
]);

/** Writes a marker so that neither its spacing nor its kind of quotes matters. */
export function markerText(marker: string): string {
  return (marker.match(TOKEN) ?? []).map((token) => token.replace(/^"([^']*)"$/, "'$1'")).join(" ");
}

/** Evaluates a PEP 508 marker, by default for Pyodide. No branch is skipped, so a malformed marker always throws. */
export function markerHolds(marker: string, extra: string, values: MarkerValues = MARKER_VALUES): boolean {
  const tokens = [...(marker.match(TOKEN) ?? [])];
  if (tokens.length > MAX_TOKENS) throw new Error("its marker is too long");
  const take = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;

  function joined(word: string, part: () => boolean): boolean[] {
    const parts = [part()];
    while (take(word)) parts.push(part());
    return parts;
  }
  function expression(): boolean {
    return joined("or", () => joined("and", term).every(Boolean)).some(Boolean);
  }
  function term(): boolean {
    if (!take("(")) return comparison(tokens.splice(0, 3), extra, values);
    const holds = expression();
    if (!take(")")) throw new Error('its marker lacks a ")"');
    return holds;
  }

  const holds = expression();
  if (tokens.length > 0) throw new Error(`its marker has a stray ${tokens[0]}`);
  return holds;
}

function comparison([first, operator = "", second]: readonly string[], extra: string, values: MarkerValues): boolean {
  if (first === undefined || second === undefined) throw new Error("its marker ends too soon");
  const aboutExtra = first === "extra" || second === "extra";
  const operand = (token: string): string => {
    if (/^["']./.test(token)) return aboutExtra ? normalName(token.slice(1, -1)) : token.slice(1, -1);
    const value = token === "extra" ? extra : values.get(token.replace(".", "_"));
    if (value === undefined) throw new Error(`${token} is neither a marker variable nor quoted text`);
    return value;
  };
  const [left, right] = [operand(first), operand(second)];
  if (!aboutExtra && valid(left) && validRange(operator + right)) return allows(operator + right, left);
  const compareText = TEXT_OPERATORS.get(operator.replace(/\s+/, " "));
  if (!compareText) throw new Error(`its marker cannot compare with ${operator}`);
  return compareText(left, right);
}

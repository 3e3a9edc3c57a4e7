import { literalKey, stringLiteral } from "./escape.js";

const LINE_WIDTH = 120;

/** Says which values get a line for each of their entries, even when one line would hold them all. */
export type Spread = (path: readonly string[]) => boolean;

/**
 * Writes JSON data as a TypeScript expression. `used` is the number of columns that are already taken on its first
 * line.
 */
export function literal(value: unknown, spread: Spread, used = 0, path: readonly string[] = []): string {
  const indent = "  ".repeat(path.length + 1);
  if (typeof value === "string") {
    const lines = value.includes("\n") ? value.split(/(?<=\n)/) : [value];
    return lines.map(stringLiteral).join(` +\n${indent}`);
  }
  if (typeof value !== "object" || value === null) return JSON.stringify(value);

  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const entries = Object.entries(value).map(([key, item]) => {
    const label = Array.isArray(value) ? "" : `${keyOf(key, item)}: `;
    const text = literal(item, spread, indent.length + label.length, [...path, key]);
    const startsBelow = label !== "" && typeof item === "string" && text.includes("\n");
    return startsBelow ? `${label.trimEnd()}\n${indent}  ${text}` : label + text;
  });
  if (entries.length === 0) return `${open}${close}`;
  const line = Array.isArray(value) ? `[${entries.join(", ")}]` : `{ ${entries.join(", ")} }`;
  if (used + line.length < LINE_WIDTH && !line.includes("\n") && !spread(path)) return line;
  return `${open}\n${entries.map((entry) => `${indent}${entry},\n`).join("")}${indent.slice(2)}${close}`;
}

/**
 * Under a key such as `constructor`, TypeScript expects the member of `Object` and widens the literals inside the
 * value. A computed key prevents that.
 */
function keyOf(key: string, value: unknown): string {
  const isShadowed = typeof value === "object" && typeof Reflect.get({}, key) === "function";
  return isShadowed ? `[${stringLiteral(key)} as string]` : literalKey(key);
}

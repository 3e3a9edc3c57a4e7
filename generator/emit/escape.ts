// All of a spec's text reaches generated files through here, so that it stays text.

import { docLine, memberName } from "../../runtime/sandbox/javascript/escape.js";
import { printable, stringLiteral } from "../../runtime/values/printable.js";

export { memberName, stringLiteral };

/** A property's name in an object literal, where a plain `__proto__` would set the prototype. */
export function literalKey(name: string): string {
  return name === "__proto__" ? '["__proto__"]' : memberName(name);
}

/** The `docs` of a ts-morph structure, which ts-morph writes as they are. */
export function docsOf(text: string | undefined): string[] {
  return text ? [text.split("\n").map(docLine).join("\n")] : [];
}

/** Escapes prose as one line of Markdown, which is safe both inside and outside a table. */
export function markdownText(text: string): string {
  const line = printable(text.replace(/\s+/g, " ").trim());
  return line
    .replace(/[\\`*[\]<>|&~#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+=]/gu, "\\$&")
    .replace(/^(\d+)([.)])/, "$1\\$2");
}

/** A code span that is safe in a table's cell. */
export function markdownCode(text: string): string {
  // Renderers disagree on whether `\\|` ends a cell, so that pair is never written.
  const code = printable(text)
    .replace(/\\(?=\|)/g, "\\u005c")
    .replaceAll("|", "\\|");
  const fence = "`".repeat(Math.max(0, ...(code.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return fence.length > 1 ? `${fence} ${code} ${fence}` : `${fence}${code}${fence}`;
}

// All of a spec's text reaches generated files through here, so that it stays text.

/** Control characters, line separators and direction marks: each can change how a file parses, or how it reads in review. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\ufeff]/gu;

function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function stringLiteral(text: string): string {
  return printable(JSON.stringify(text));
}

/** Writes a property's name for a type, with quotes unless it is an identifier. */
export function memberName(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : stringLiteral(name);
}

/** A property's name in an object literal, where a plain `__proto__` would set the prototype. */
export function literalKey(name: string): string {
  return name === "__proto__" ? '["__proto__"]' : memberName(name);
}

/** The `docs` of a ts-morph structure, which ts-morph writes as they are. */
export function docsOf(text: string | undefined): string[] {
  return text ? [text.split("\n").map(docLine).join("\n")] : [];
}

/** A leading `@` is escaped, since `@ts-ignore` and its kin act even in a doc comment. */
function docLine(line: string): string {
  return printable(line.replaceAll("\t", "  "))
    .replaceAll("*/", "*\\/")
    .replace(/^([\s/*]*)@/, "$1\\@")
    .trimEnd();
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

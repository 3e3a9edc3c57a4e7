/** Control characters, line separators and direction marks: each can change how a file parses, or how it reads in review. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\ufeff]/gu;

/** Writes each such character as the escape that Python and JavaScript share. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, unicodeEscape);
}

export function unicodeEscape(codeUnit: string): string {
  return `\\u${codeUnit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** A string as both Python and JavaScript read it. */
export function stringLiteral(text: string): string {
  return printable(JSON.stringify(text));
}

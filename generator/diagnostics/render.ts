import type { Diagnostic, Place } from "./diagnostic.js";

const SHOWN_WIDTH = 160;
const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu;

export function renderDiagnostic(one: Diagnostic): string {
  return `${one.file}:${one.line}:${one.column} ${one.severity} ${one.code}: ${one.message}\n${renderPlace(one)}`;
}

/** The source line, with the place underlined. */
export function renderPlace({ line, column, length, sourceLine }: Place): string {
  if (sourceLine === "") return "";
  const from = Math.max(0, column - 1 - SHOWN_WIDTH / 2);
  const shown = sourceLine.slice(from, from + SHOWN_WIDTH).replace(/\p{Cc}/gu, " ");
  const before = shown.slice(0, column - 1 - from);
  const marked = shown.slice(before.length, before.length + length);
  const gutter = " ".repeat(String(line).length);
  return `  ${line} | ${shown}\n  ${gutter} | ${" ".repeat(widthOf(before))}${"^".repeat(Math.max(1, widthOf(marked)))}\n`;
}

function widthOf(text: string): number {
  return [...text.replace(/\p{Mn}/gu, "").replace(WIDE, "  ")].length;
}

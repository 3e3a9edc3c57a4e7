import type { Language } from "../core/tool.js";

const BLOCK_OPENING = /^(?<indent>[ \t]*)(?<fence>`{3,20}|~{3,20})[\w+#. \t-]*\r?$/;
const INLINE_OPENINGS: Readonly<Record<Language, RegExp>> = {
  python: /^(?<fence>`{1,20})(?:py(?:thon3?)? )?/,
  // A single backtick opens a template literal.
  javascript: /^(?<fence>`{3,20})(?:(?:[jt]s|javascript|typescript) )?/,
};

/** The code inside a Markdown fence that surrounds all of it. Its lines keep their numbers. */
export function withoutFence(text: string, language: Language): string {
  const trimmed = text.trim();
  if (!trimmed.startsWith("`") && !trimmed.startsWith("~~~")) return text;
  const lines = text.trimEnd().split("\n");
  const first = lines.findIndex((line) => line.trim() !== "");
  const { indent = "", fence } = BLOCK_OPENING.exec(lines[first] ?? "")?.groups ?? {};
  if (fence === undefined) return withoutInlineFence(trimmed, language) ?? text;
  const code = lines.map((line, at) => (at <= first ? "" : line.slice(line.startsWith(indent) ? indent.length : 0)));
  const body = code.join("\n");
  if (body.endsWith(fence)) return body.slice(0, -fence.length);
  // No code starts with three backticks, but a tilde is an operator.
  return fence.startsWith("`") ? body : text;
}

function withoutInlineFence(text: string, language: Language): string | undefined {
  const [opening, fence] = INLINE_OPENINGS[language].exec(text) ?? [];
  return opening && fence && text.endsWith(fence) ? text.slice(opening.length, -fence.length).trim() : undefined;
}

const CLOSE = "</think>";
/** The tag on a line of its own. */
const ALONE = /^<\/think>[ \t]*\r?\n/m;
/** The tag straight after a sentence or a line, and straight before the answer. */
const BETWEEN = /(?<=^|[.!?…。！？])<\/think>(?=(?:\r?\n)*[^\s,.;:)])/m;
const FENCE = /^[ \t]*(`{3,}|~{3,})/gm;

/**
 * Some chat templates write the opening tag themselves, so the reply holds only the closing one. Returns the text on each
 * side of it. An answer may speak of the tag too, so in doubt the text is not parted.
 */
export function unopenedThought(text: string): { thought: string; answer: string } | undefined {
  if (!text.includes(CLOSE) || text.includes("<think>")) return undefined;
  const isOnly = text.indexOf(CLOSE) === text.lastIndexOf(CLOSE);
  const found = ALONE.exec(text) ?? (isOnly ? BETWEEN.exec(text) : null);
  if (!found) return undefined;
  const before = text.slice(0, found.index);
  if (leadsIntoQuotation(before)) return undefined;
  return { thought: before.trim(), answer: text.slice(found.index + CLOSE.length).trimStart() };
}

/** Whether the text ends with a colon, or inside a fence, backticks or quotation marks. */
function leadsIntoQuotation(text: string): boolean {
  let fence: string | undefined;
  for (const [, marks = ""] of text.matchAll(FENCE)) {
    if (fence === undefined) fence = marks;
    else if (marks.startsWith(fence)) fence = undefined;
  }
  const line = text.slice(text.lastIndexOf("\n") + 1);
  const isQuoted = [/`/, /["“”]/].some((mark) => line.split(mark).length % 2 === 0);
  return fence !== undefined || isQuoted || /^( {4}|\t|>)/.test(line) || /[:：]/.test(text.trimEnd().slice(-1));
}

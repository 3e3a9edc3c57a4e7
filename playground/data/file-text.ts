export interface FileText {
  readonly text: string;
  /** Set if the file does not say what its encoding is, and is not UTF-8. */
  readonly guess?: string;
}

const MARKS = [
  [0xff, 0xfe, "utf-16le"],
  [0xfe, 0xff, "utf-16be"],
  [0xef, 0xbb, "utf-8"],
] as const;

/** Text has no control characters but those of layout and colour. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code begins with this one
const BINARY = /[^\P{Cc}\t-\r\x1b]/u;
/** Western text has its accents among plain letters, so a run of them is some other script, misread. */
const MISREAD = /\P{ASCII}{4}|[ƒ†‡ˆ‰‹]\P{ASCII}/u;

/** The text that a file begins with, or nothing if it cannot be read rightly. `isCut` lets it end within a character. */
export function fileTextOf(bytes: Uint8Array, mimeType: string, isCut: boolean): FileText | undefined {
  const read = (encoding: string): string | undefined => {
    try {
      const text = new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: isCut });
      return BINARY.test(text) ? undefined : text;
    } catch {
      return undefined;
    }
  };
  const marked = MARKS.find(([first, second]) => bytes[0] === first && bytes[1] === second)?.[2];
  const text = read(marked ?? /charset="?([\w-]+)/i.exec(mimeType)?.[1] ?? "utf-8");
  if (text !== undefined) return { text };
  const western = marked ? undefined : read("windows-1252");
  return western === undefined || MISREAD.test(western) ? undefined : { text: western, guess: "Windows-1252" };
}

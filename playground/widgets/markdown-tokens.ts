import { Lexer, type Links, type Token, type TokensList } from "marked";

/** Some text takes quadratic time to parse, so longer text is shown as it is. */
const PARSED_LENGTH = 40_000;

/** The text within a block, which `spansOf` reads. */
export interface Unread {
  readonly type: "unread";
  readonly raw: string;
}

/** A text's blocks, with what lies within each left unread. There are none if the text cannot be parsed. */
export function blocksOf(text: string): TokensList | undefined {
  if (text.length > PARSED_LENGTH) return undefined;
  const lexer = new Lexer();
  const blocks = unlessTooDeep(() => lexer.blockTokens(text.replace(/\r\n?/g, "\n"), lexer.tokens));
  for (const { src, tokens } of lexer.inlineQueue) tokens.push({ type: "unread", raw: src } satisfies Unread);
  return blocks && lexer.tokens;
}

export function spansOf(source: string, definitions: Links): Token[] | undefined {
  const lexer = new Lexer();
  Object.assign(lexer.tokens.links, definitions);
  return unlessTooDeep(() => lexer.inlineTokens(source));
}

/** Deep nesting overflows the stack. */
function unlessTooDeep(read: () => Token[]): Token[] | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

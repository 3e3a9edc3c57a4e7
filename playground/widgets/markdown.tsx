import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./code.js";

/** Some text takes quadratic time to parse, so longer text is shown as it is. */
const PARSED_LENGTH = 40_000;

/** Builds elements from tokens. HTML in the text stays text, and an image becomes a link. */
export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{parsed(text) ?? <p class="verbatim">{text}</p>}</div>, [text]);
}

function parsed(text: string): ComponentChildren {
  try {
    return text.length > PARSED_LENGTH ? undefined : elements(Lexer.lex(text));
  } catch {
    // Deep nesting overflows the stack.
    return undefined;
  }
}

function elements(tokens: readonly Token[]): ComponentChildren {
  return tokens.map((token) => element(token as MarkedToken));
}

function element(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{elements(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, elements(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, elements(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list":
      return token.ordered ? (
        <ol start={token.start || 1}>{elements(token.items)}</ol>
      ) : (
        <ul>{elements(token.items)}</ul>
      );
    case "list_item":
      return <li>{elements(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return <Code text={token.text} language={token.lang} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "table":
      return table(token);
    case "link":
      return link(decoded(token.href), elements(token.tokens));
    case "image":
      return link(decoded(token.href), `[image: ${token.text || token.href}]`);
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? elements(token.tokens) : decoded(token.raw);
    case "html":
      return token.block ? <p class="verbatim">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return (token as Token).raw;
  }
}

function table({ header, rows }: Tokens.Table): VNode {
  const row = (cells: readonly Tokens.TableCell[]): VNode => (
    <tr>{cells.map((cell) => h(cell.header ? "th" : "td", { class: cell.align }, elements(cell.tokens)))}</tr>
  );
  return (
    <div class="table">
      <table>
        <thead>{row(header)}</thead>
        <tbody>{rows.map(row)}</tbody>
      </table>
    </div>
  );
}

/** An address that is neither on the web nor for mail, and so might run script, is left as its text. */
export function link(href: string, children: ComponentChildren): ComponentChildren {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}

/** The browser's parser is given one character reference at a time, and so never any markup. */
function decoded(text: string): string {
  return text.replace(
    /&#?\w{1,32};/g,
    (reference) => new DOMParser().parseFromString(reference, "text/html").body.textContent || reference,
  );
}

import type { MarkedToken, Token, Tokens } from "marked";
import { type ComponentChildren, createContext, h, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { Code } from "./code.js";
import { directionOf } from "./direction.js";
import { Kept } from "./kept.js";
import { blocksOf, spansOf, type Unread } from "./markdown-tokens.js";

/** A text's link definitions, as JSON. */
const Definitions = createContext("{}");

/** Builds elements from tokens. HTML in the text stays text, and an image becomes a link. */
export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => {
    const blocks = blocksOf(text);
    return (
      <div class="markdown">
        <Definitions.Provider value={JSON.stringify(blocks?.links ?? {})}>
          {blocks?.map((block) => <Kept inputs={[block.raw]} draw={() => element(block as MarkedToken)} />) ?? (
            <p class="verbatim plain-text">{text}</p>
          )}
        </Definitions.Provider>
      </div>
    );
  }, [text]);
}

function Spans({ source }: { source: string }): ComponentChildren {
  const definitions = useContext(Definitions);
  return useMemo(() => {
    const spans = spansOf(source, JSON.parse(definitions));
    return spans ? elements(spans) : source;
  }, [source, definitions]);
}

function elements(tokens: readonly Token[]): ComponentChildren {
  return tokens.map((token) => element(token as MarkedToken));
}

function element(token: MarkedToken | Unread): ComponentChildren {
  switch (token.type) {
    case "unread":
      return <Spans source={token.raw} />;
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p dir={directionOf(token.text)}>{elements(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, { dir: directionOf(token.text) }, elements(token.tokens));
    case "blockquote":
      return <blockquote dir={directionOf(token.text)}>{elements(token.tokens)}</blockquote>;
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, elements(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list":
      return list(token);
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return <Code text={token.text} language={token.lang} />;
    case "codespan":
      return <code dir="auto">{token.text}</code>;
    case "table":
      return table(token);
    case "link":
      return link(decoded(token.href), elements(token.tokens), token.text);
    case "image":
      return link(decoded(token.href), `[image: ${token.text || token.href}]`, token.text || token.href);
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

/** Items keep the numbers that they were given, unless all have the same one, which asks for them to be counted. */
function list({ ordered, start, loose, items, raw }: Tokens.List): VNode {
  const numbers = items.map((item) => Number.parseInt(item.raw, 10));
  const isNumbered = ordered && new Set(numbers).size > 1;
  const drawn = items.map((item, index) => (
    <Kept
      inputs={[item.raw, isNumbered, loose]}
      draw={() => (
        <li value={isNumbered ? numbers[index] : undefined}>
          <div dir={directionOf(item.text)}>{elements(item.tokens)}</div>
        </li>
      )}
    />
  ));
  const dir = directionOf(raw);
  return ordered ? (
    <ol dir={dir} start={Number(start)}>
      {drawn}
    </ol>
  ) : (
    <ul dir={dir}>{drawn}</ul>
  );
}

function table({ header, rows, raw }: Tokens.Table): VNode {
  const row = (cells: readonly Tokens.TableCell[]): VNode => (
    <tr>
      {cells.map((cell) =>
        h(
          cell.header ? "th" : "td",
          { class: cell.align },
          <bdi dir={directionOf(cell.text)}>{elements(cell.tokens)}</bdi>,
        ),
      )}
    </tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
    <div class="table" dir={directionOf(raw)} tabIndex={0}>
      <table>
        <thead>{row(header)}</thead>
        <tbody>
          {rows.map((cells) => (
            <Kept inputs={[cells.map(({ align, text }) => `${align} ${text}`).join("\n")]} draw={() => row(cells)} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** An address that is neither on the web nor for mail, and so might run script, is shown as text, unless `label` is that. */
export function link(href: string, children: ComponentChildren, label?: string): ComponentChildren {
  if (!/^(https?:\/\/|mailto:)/i.test(href))
    return !href || label === href ? (
      children
    ) : (
      <>
        {children} (<code dir="ltr">{href}</code>)
      </>
    );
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

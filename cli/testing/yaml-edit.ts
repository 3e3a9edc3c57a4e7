import {
  Document,
  isMap,
  isScalar,
  isSeq,
  type ParsedNode,
  parseDocument,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { CommandError } from "../exit.js";

/**
 * A string needs quotes if it is the merge key, or has white space at an edge, which a block scalar would lose or add
 * to.
 */
const NEEDS_QUOTES = /^\s|\s\s$|[ \t]$|^<<$/;

/** Writes YAML as a person would, with no anchors and no folded lines. */
export function yamlText(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === "string" && NEEDS_QUOTES.test(scalar.value)) scalar.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

/** Adds an item to the list under a top-level key, by inserting text in one place. */
export function withListItem(text: string, key: string, item: object): string {
  const root = parseDocument(text).contents;
  if (!isMap(root)) throw new CommandError("the file is not a YAML map");
  const list = root.items.find((pair) => isScalar(pair.key) && pair.key.value === key)?.value;
  const eol = /\r\n?|\n/.exec(text)?.[0] ?? "\n";

  const insert = (at: number, added: string): string =>
    text.slice(0, at) + added.replaceAll("\n", eol) + text.slice(at);
  const inFlow = (collection: YAMLMap.Parsed | YAMLSeq.Parsed, json: string): string => {
    const last = collection.items.at(-1);
    const end = last && ("range" in last ? last : (last.value ?? last.key)).range[1];
    const margin = " ".repeat(indentOf(text, root) + 2);
    return insert(end ?? collection.range[0] + 1, `${last ? "," : ""}\n${indented(json, margin)}`);
  };
  const inBlock = (collection: ParsedNode, yaml: string): string => {
    const end = collection.range[1];
    const at = end - 1 + (/\r\n?|\n|$/.exec(text.slice(end - 1))?.index ?? 0);
    const nextLine = text.startsWith("\r\n", at) ? at + 2 : Math.min(at + 1, text.length);
    const lines = indented(yaml, " ".repeat(indentOf(text, collection)));
    return insert(nextLine, at === text.length ? `\n${lines}` : lines);
  };

  const json = JSON.stringify(item, null, 2);
  if (isSeq(list)) return list.flow ? inFlow(list, json) : inBlock(list, yamlText([item]));
  if (list !== undefined) throw new CommandError(`write "${key}" as a plain list, so that it can be added to`);
  return root.flow ? inFlow(root, `"${key}": [${json}]`) : inBlock(root, `\n${yamlText({ [key]: [item] })}`);
}

/** How far the line on which a node starts is indented. */
function indentOf(text: string, { range: [start] }: ParsedNode): number {
  const line = text.slice(text.lastIndexOf("\n", start) + 1, start);
  return /^\ufeff?( *)/.exec(line)?.[1]?.length ?? 0;
}

function indented(text: string, margin: string): string {
  return text
    .split("\n")
    .map((line) => line && margin + line)
    .join("\n");
}

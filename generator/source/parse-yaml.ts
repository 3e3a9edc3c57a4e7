import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isScalar,
  isSeq,
  Lexer,
  type ParsedNode,
  Parser,
  visit,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import type { Code } from "../diagnostics/catalogue.js";
import { type Diagnostic, diagnostic } from "../diagnostics/diagnostic.js";
import { MAX_SEARCHES, quote, suggestion } from "../diagnostics/suggest.js";
import type { Range, TextFile } from "./text-file.js";
import type { Entry, Node } from "./tree.js";

const MAX_DEPTH = 64;
const MAX_ALIASED_VALUES = 50_000;
const MAX_ALIASED_CHARACTERS = 8 * 2 ** 20;

const TOO_DEEP = `the file nests deeper than the limit of ${MAX_DEPTH} levels`;

/** Ends the reading of a file that is past a limit. */
class PastLimit extends Error {
  constructor(
    message: string,
    readonly range: Range,
  ) {
    super(message);
  }
}

/** Reads YAML 1.2, in which `no`, `on` and dates are strings. There is no tree when the text's meaning is in doubt. */
export function parseYaml(file: TextFile): { root: Node | undefined; diagnostics: Diagnostic[] } {
  const fence = /^\s*```/.exec(file.text)?.[0].length;
  if (fence) {
    const place = file.placeOf({ start: fence - 3, end: fence });
    return {
      root: undefined,
      diagnostics: [
        diagnostic("yaml-syntax", place, "this is a Markdown fence; remove it, and the one that closes it"),
      ],
    };
  }
  const builder = new TreeBuilder(file);
  try {
    const composer = new Composer({ schema: "core", uniqueKeys: false, resolveKnownTags: false, merge: false });
    const [first, ...others] = composer.compose(tokensOf(file.text), true, file.text.length);
    const root = first && builder.build(first, others);
    return { root, diagnostics: builder.diagnostics };
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    return { root: undefined, diagnostics: [diagnostic("limit-exceeded", file.placeOf(error.range), error.message)] };
  }
}

/** Depth is checked while parsing, before anything recurses on it. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2)
      throw new PastLimit(TOO_DEEP, { start: parser.offset - 1, end: parser.offset });
  }
  yield* parser.end();
}

/**
 * Maps the end of each scalar to its start. The parser reports an unclosed quotation mark at the end, but the mistake
 * is at the start.
 */
function quoteOpenings(document: Document.Parsed): Map<number, number> {
  const openings = new Map<number, number>();
  visit(document, {
    Scalar(_, { range }) {
      if (range) openings.set(range[1], range[0]);
    },
  });
  return openings;
}

class TreeBuilder {
  readonly diagnostics: Diagnostic[] = [];
  readonly #file: TextFile;
  readonly #anchors = new Map<string, Node>();
  #aliased = { values: 0, characters: 0 };
  #inDoubt = false;

  constructor(file: TextFile) {
    this.#file = file;
  }

  build(document: Document.Parsed, others: Document.Parsed[]): Node | undefined {
    const second = others.find(
      ({ contents, errors }) => errors.length > 0 || !isScalar(contents) || contents.source !== "",
    );
    if (second)
      this.#report(
        "multiple-documents",
        { start: second.range[0], end: second.range[0] + 3 },
        "a second YAML document starts here; give each a file of its own",
      );
    const errors = [...document.errors, ...document.warnings];
    const tabs = errors.filter(({ code }) => code === "TAB_AS_INDENT");
    // The parser misreads what follows a tab, so tabs hide all other errors. Only the first error of each line is kept,
    // since later ones follow from it.
    const firstOfLine = new Map(
      (tabs.length > 0 ? tabs : errors)
        .toReversed()
        .map((error) => [this.#file.placeOf({ start: error.pos[0], end: error.pos[1] }).line, error]),
    );
    const openings = errors.length > 0 ? quoteOpenings(document) : new Map<number, number>();
    for (const error of firstOfLine.values()) this.#reportSyntax(error, openings.get(error.pos[0]));
    if (errors.length > 0) return undefined;
    const root = this.#node(document.contents, { start: 0, end: 0 }, 0);
    return this.#inDoubt ? undefined : root;
  }

  #reportSyntax({ code, pos: [start, end], message }: YAMLError, opening: number | undefined): void {
    const variable = /^\$\{(\w+)\}/.exec(this.#file.text.slice(start - 1, start + 80));
    if (variable) {
      const message = `${variable[0]} is not expanded; write { from_env: ${variable[1]} } for the whole value`;
      this.#report("yaml-syntax", { start: start - 1, end: start - 1 + variable[0].length }, message);
    } else if (code === "MISSING_CHAR" && opening !== undefined && message.endsWith("quote")) {
      this.#report("yaml-syntax", { start: opening, end: start }, "this quotation mark is never closed");
    } else if (code === "TAG_RESOLVE_FAILED") {
      this.#report("yaml-syntax", { start, end }, "a spec takes no YAML tags; quote text that starts with !");
    } else if (code === "TAB_AS_INDENT") {
      this.#report("tab-indentation", { start, end }, "YAML does not allow tabs for indentation; use spaces");
    } else if (code === "MULTILINE_IMPLICIT_KEY") {
      this.#report(
        "yaml-syntax",
        { start, end },
        "expected a key here: a name, a colon, and then a plain space (not a no-break one)",
      );
    } else if (code === "BLOCK_AS_IMPLICIT_KEY") {
      this.#report(
        "yaml-syntax",
        { start, end },
        'this reads as a map inside a value; quote text that holds ": ", or check the indentation',
      );
    } else {
      const hint =
        code === "UNEXPECTED_TOKEN" ? "; quote text that starts with a brace, a bracket or a quotation mark" : "";
      this.#report("yaml-syntax", { start, end }, `${message.replace(/^./, (first) => first.toLowerCase())}${hint}`);
    }
  }

  #node(parsed: ParsedNode | null, fallback: Range, depth: number): Node {
    if (!parsed) return { kind: "scalar", range: fallback, value: null, typed: "" };
    const range = { start: parsed.range[0], end: parsed.range[1] };
    if (isAlias(parsed)) {
      const anchored = this.#anchors.get(parsed.source);
      if (anchored) return this.#copy(anchored, range, depth);
      const hint = suggestion(
        parsed.source,
        this.diagnostics.length < MAX_SEARCHES ? this.#anchors.keys() : [],
        "define it above, or quote text that starts with *",
      );
      this.#reportDoubt(range, `no anchor ${quote(parsed.source)}${hint}`);
      return this.#node(null, range, depth);
    }
    let node: Node;
    if (isScalar(parsed)) {
      // JSON has no `.inf` or `.nan`, so they stay the text that was typed.
      const value = typeof parsed.value === "number" && !Number.isFinite(parsed.value) ? parsed.source : parsed.value;
      node = {
        kind: "scalar",
        range: range.end > range.start ? range : fallback,
        value: value as string | number | boolean | null,
        typed: parsed.source,
      };
    } else if (isSeq(parsed)) {
      node = { kind: "list", range, items: parsed.items.map((item) => this.#node(item, range, depth + 1)) };
    } else {
      node = { kind: "map", range, entries: this.#entries(parsed, range, depth + 1) };
    }
    if (parsed.anchor) this.#anchors.set(parsed.anchor, node);
    return node;
  }

  #entries(map: YAMLMap.Parsed, range: Range, depth: number): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    const written = new Set<string>();
    for (const pair of map.items) {
      const key = this.#node(pair.key, range, depth);
      const node = this.#node(pair.value, key.range, depth);
      if (key.kind !== "scalar") {
        this.#reportDoubt(key.range, "a key must be plain text; quote text that starts with a brace or a bracket");
      } else if (key.typed === "<<" && isScalar(pair.key) && pair.key.type === "PLAIN") {
        this.#merge(node, entries);
      } else if (written.has(key.typed)) {
        const { line } = this.#file.placeOf(entries.get(key.typed)?.keyRange ?? range);
        this.#report("duplicate-key", key.range, `the key ${quote(key.typed)} is already set on line ${line}`);
      } else {
        written.add(key.typed);
        entries.set(key.typed, { keyRange: key.range, node });
      }
    }
    return entries;
  }

  /** A map's own keys win over merged ones, and earlier merges over later. */
  #merge(merged: Node, entries: Map<string, Entry>): void {
    for (const source of merged.kind === "list" ? merged.items : [merged]) {
      if (source.kind === "map") for (const [key, entry] of source.entries) entries.set(key, entries.get(key) ?? entry);
      else if (!this.#inDoubt) this.#reportDoubt(source.range, "<< merges a map, or a list of maps");
    }
  }

  #copy(node: Node, alias: Range, depth: number): Node {
    if (depth > MAX_DEPTH) throw new PastLimit(TOO_DEEP, alias);
    this.#aliased.characters += node.kind === "scalar" ? node.typed.length : 0;
    if (++this.#aliased.values > MAX_ALIASED_VALUES || this.#aliased.characters > MAX_ALIASED_CHARACTERS) {
      throw new PastLimit(`aliases expand past the limit of ${MAX_ALIASED_VALUES} values or 8 MiB of text`, alias);
    }
    if (node.kind === "scalar") return { ...node };
    if (node.kind === "list") return { ...node, items: node.items.map((item) => this.#copy(item, alias, depth + 1)) };
    const entries = [...node.entries].map(([key, entry]): [string, Entry] => {
      this.#aliased.characters += key.length;
      return [key, { ...entry, node: this.#copy(entry.node, alias, depth + 1) }];
    });
    return { ...node, entries: new Map(entries) };
  }

  #reportDoubt(range: Range, message: string): void {
    this.#inDoubt = true;
    this.#report("yaml-syntax", range, message);
  }

  #report(code: Code, range: Range, message: string): void {
    this.diagnostics.push(diagnostic(code, this.#file.placeOf(range), message));
  }
}

import { getOwn, isRecord } from "../../runtime/values/json.js";
import type { Place } from "../diagnostics/diagnostic.js";
import { type TextFile, wholeFile } from "../source/text-file.js";
import { parser } from "./parser.js";

/** Finding a position in a larger file would take seconds. */
export const LARGEST_LOCATED: number = 2 * 2 ** 20;

/** A value in an OpenAPI document, and where it stands. It assumes nothing of the value's shape. */
export class DocumentNode {
  constructor(
    readonly value: unknown,
    readonly file: TextFile,
    readonly key = "",
    readonly parent?: DocumentNode,
  ) {}

  get(key: string): unknown {
    return typeof this.value === "object" && this.value !== null ? getOwn(Object(this.value), key) : undefined;
  }

  at(key: string): DocumentNode {
    return new DocumentNode(this.get(key), this.file, key, this);
  }

  text(key: string): string | undefined {
    const value = this.get(key);
    return typeof value === "string" ? value : undefined;
  }

  /** The entries of the map, or the items of the list, that stands under `key`. */
  children(key: string): DocumentNode[] {
    const holder = this.at(key);
    const keys = isRecord(holder.value) || Array.isArray(holder.value) ? Object.keys(holder.value) : [];
    return keys.map((child) => holder.at(child));
  }

  /** The keys that lead to it from the root of its file. */
  get keys(): string[] {
    return this.parent ? [...this.parent.keys, this.key] : [];
  }

  get pointer(): string {
    return `#/${this.keys.map((key) => key.replaceAll("~", "~0").replaceAll("/", "~1")).join("/")}`;
  }

  /** A number or a boolean as its file writes it, such as `2.10` for 2.1, if that can be found. */
  spelling(): string | undefined {
    if (this.file.text.length > LARGEST_LOCATED) return undefined;
    const { sourceLine = "", column, length } = this.place(false);
    const text = sourceLine.slice(column - 1, column - 1 + length);
    return /^[\w.+][\w.+-]*$|^-[\w.+-]+$/.test(text) && parser().parseYaml(text) === this.value ? text : undefined;
  }

  /** It parses the file again, with positions, which is slow for a large one. */
  place(reportOnKey = true): Place {
    const { getLineColLocation, Source } = parser();
    const { path, text } = this.file;
    const source = sources.get(this.file) ?? new Source(path, text);
    sources.set(this.file, source);
    const { start, end = start } = getLineColLocation({ source, pointer: this.pointer, reportOnKey });
    const sourceLine = source.getLines()[start.line - 1];
    if (sourceLine === undefined) return wholeFile(path);
    const length = Math.max(1, (end.line === start.line ? end.col : sourceLine.length + 1) - start.col);
    return { file: path, line: start.line, column: start.col, length, sourceLine };
  }
}

const sources = new WeakMap<TextFile, InstanceType<ReturnType<typeof parser>["Source"]>>();

/** Why an operation cannot be a tool, and the part of the document that is the cause. */
export class Unservable extends Error {
  constructor(
    message: string,
    readonly node: DocumentNode,
  ) {
    super(message);
  }
}

import { describeSize } from "../../runtime/values/units.js";
import { type Diagnostic, diagnostic, type Place } from "../diagnostics/diagnostic.js";

export const MAX_FILE_BYTES = 2 * 2 ** 20;
/** The limit for an OpenAPI document, the largest kind of file that a build reads. */
export const MAX_DOCUMENT_BYTES = 64 * 2 ** 20;

/** Returns a file's bytes, up to one past `MAX_DOCUMENT_BYTES`, or a string that says why the file cannot be read. */
export type ReadFile = (path: string) => Uint8Array | string;

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** A file's text, with LF line ends and no BOM, so that how it was saved changes nothing. */
export class TextFile {
  #lineStarts: number[] | undefined;

  constructor(
    readonly path: string,
    readonly text: string,
  ) {}

  placeOf({ start, end }: Range): Place {
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    const index = lastAtOrBefore(this.#lineStarts, start);
    const lineStart = this.#lineStarts[index] ?? 0;
    const lineEnd = (this.#lineStarts[index + 1] ?? this.text.length + 1) - 1;
    const sourceLine = this.text.slice(lineStart, lineEnd);
    return {
      file: this.path,
      line: index + 1,
      column: start - lineStart + 1,
      length: Math.max(1, Math.min(end, lineEnd) - start),
      sourceLine,
    };
  }
}

function lastAtOrBefore(sorted: readonly number[], offset: number): number {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((sorted[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function wholeFile(path: string): Place {
  return { file: path, line: 1, column: 1, length: 1, sourceLine: "" };
}

/** Reads a file as UTF-8 text. A failure gives a diagnostic at `place`, which is where the file is named. */
export function readText(
  path: string,
  read: ReadFile,
  place: () => Place,
  maxBytes: number = MAX_FILE_BYTES,
): TextFile | Diagnostic {
  const bytes = read(path);
  if (typeof bytes === "string") return diagnostic("unreadable-file", place(), `cannot read ${path}: ${bytes}`);
  if (bytes.length > maxBytes)
    return diagnostic("limit-exceeded", place(), `${path} is larger than the limit of ${describeSize(maxBytes)}`);
  try {
    return new TextFile(path, new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n"));
  } catch {
    return diagnostic("unreadable-file", place(), `${path} is not UTF-8 text; save it as UTF-8`);
  }
}

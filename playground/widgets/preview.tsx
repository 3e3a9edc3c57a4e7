import Papa from "papaparse";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./code.js";
import { counted, shortened, size } from "./format.js";

/** A text file is shown up to here, and the rest is in its download. */
export const PREVIEW_BYTES = 48 * 2 ** 10;
const ROWS = 20;
const COLUMNS = 50;
const CELL_LENGTH = 200;

export interface NamedFile {
  readonly name: string;
  readonly mimeType: string;
}

/** The name counts too, since Windows gives a CSV file the type of a workbook. */
export function isTable({ name, mimeType }: NamedFile): boolean {
  return /^text\/(csv|tab-separated-values)\b/.test(mimeType) || /\.[ct]sv$/i.test(name);
}

/** Draws the first bytes of a file as a table or as text. */
export function Preview({ file, bytes }: { file: NamedFile; bytes: Uint8Array }): VNode {
  return useMemo(() => {
    const isCut = bytes.length >= PREVIEW_BYTES;
    const text = textIn(bytes, isCut);
    if (text === undefined) return <p class="meta">No preview: this file is not UTF-8 text.</p>;
    if (!isCut && text.trim() === "") return <p class="meta">This file is empty.</p>;
    const rows = isTable(file) ? rowsOf(text, isCut) : [];
    if (rows.length > 0) return <Table name={file.name} rows={rows} isCut={isCut} />;
    const label = isCut ? `The first ${size(PREVIEW_BYTES)}` : undefined;
    return <Code text={text} label={label} language={file.mimeType.includes("json") ? "json" : undefined} />;
  }, [bytes, file.name, file.mimeType]);
}

/** Bytes that were cut may end within a character. */
function textIn(bytes: Uint8Array, isCut: boolean): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: isCut });
  } catch {
    return undefined;
  }
}

/** There are none if the quotes do not pair up, since the cells would then be wrong. */
function rowsOf(text: string, isCut: boolean): string[][] {
  // Excel names the delimiter on a line of its own.
  const [hint = "", delimiter = ""] = /^sep=(.)\r?\n/.exec(text) ?? [];
  const { data, errors } = Papa.parse<string[]>(text.slice(hint.length), { delimiter, skipEmptyLines: true });
  const whole = isCut ? data.slice(0, -1) : data;
  const isBroken = errors.some(({ type, code }) => type === "Quotes" && !(isCut && code === "MissingQuotes"));
  return isBroken ? [] : whole;
}

interface TableProps {
  readonly name: string;
  readonly rows: readonly (readonly string[])[];
  readonly isCut: boolean;
}

function Table({ name, rows: [header = [], ...body], isCut }: TableProps): VNode {
  const shown = body.slice(0, ROWS);
  const width = Math.max(header.length, ...shown.map(({ length }) => length));
  const cellsOf = (row: readonly string[]): string[] =>
    Array.from({ length: Math.min(width, COLUMNS) }, (_, index) => shortened(row[index] ?? "", CELL_LENGTH));
  const facts = [
    isCut ? `The first ${counted(shown.length, "row")}` : share(shown.length, body.length, "row"),
    share(COLUMNS, width, "column"),
  ];
  return (
    <figure class="sheet">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it */}
      <div class="table" tabIndex={0}>
        <table aria-label={name}>
          <thead>
            <tr>{cellsOf(header).map((cell) => (cell ? <th dir="auto">{cell}</th> : <td />))}</tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr>
                {cellsOf(row).map((cell) => (
                  <td dir="auto">{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <figcaption class="meta">{facts.join(" · ")}</figcaption>
    </figure>
  );
}

function share(shown: number, all: number, noun: string): string {
  return shown < all ? `${shown} of ${counted(all, noun)}` : counted(all, noun);
}

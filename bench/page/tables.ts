// The page is the only stored copy of the figures. A table of the benchmark's stands under a comment that names it.

import { BOUND, COLUMNS, cellsOf, costIn, type Row, tableHead, tableLine } from "../report.js";

/** One row of a table, as the page gives it. */
export interface Comparison {
  readonly what: string;
  readonly against: string;
  /** Our figure divided by the other. */
  readonly cost: number;
}

/** The page with a suite's new figures. Those that have only a bound go in a table of their own, without the bound. */
export function withRows(page: string, suite: string, rows: readonly Row[]): string {
  const compared = rows.filter(({ against }) => against !== BOUND);
  const alone = rows.filter(({ against }) => against === BOUND);
  return withTable(withTable(page, suite, COLUMNS, compared), `${suite} alone`, COLUMNS.slice(0, 2), alone);
}

export function comparisonsIn(page: string, suite: string): Comparison[] {
  const lines = findTable(page, suite).table.trim().split("\n").slice(2);
  return lines.map((line) => {
    const [what = "", , against = "", , ratio = ""] = line.slice(2, -2).split(" | ");
    return { what, against, cost: costIn(ratio) };
  });
}

/** A table with no rows was skipped on this machine, and keeps its figures. */
function withTable(page: string, name: string, columns: readonly string[], rows: readonly Row[]): string {
  if (rows.length === 0) return page;
  const { before, after } = findTable(page, name);
  const lines = rows.map((row) => tableLine(cellsOf(row).slice(0, columns.length)));
  return `${before}\n${[tableHead(columns), ...lines].join("\n")}\n${after}`;
}

function findTable(page: string, name: string): { before: string; table: string; after: string } {
  const marker = `<!-- bench: ${name} -->`;
  const found = new RegExp(`^(.*?${marker}\\n)(\\n(?:\\|[^\\n]*\\n)+)?(.*)$`, "s").exec(page);
  if (!found) throw new Error(`the page has no place for this table; add the line ${marker}`);
  const [, before = "", table = "", after = ""] = found;
  return { before, table, after };
}

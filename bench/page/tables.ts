// The page is the only stored copy of the figures. What the benchmark writes stands under a comment that names it.

import { BOUND, cellsOf, costIn, type Row } from "../report.js";
import { figuresTable, readTable, tablesOf } from "./layout.js";

/** One comparison, as the page gives it. */
export interface Comparison {
  readonly what: string;
  readonly against: string;
  /** Our figure divided by the other. */
  readonly cost: number;
}

/** The page with a suite's new figures. Those that have only a bound go in a table of their own, without the bound. */
export function withRows(page: string, suite: string, rows: readonly Row[]): string {
  const compared = rows.filter(({ against }) => against !== BOUND).map(cellsOf);
  const alone = rows.filter(({ against }) => against === BOUND).map(cellsOf);
  const withCompared = withTables(page, suite, tablesOf(compared));
  return withTables(withCompared, `${suite} alone`, alone.length > 0 ? [figuresTable(alone)] : []);
}

export function comparisonsIn(page: string, suite: string): Comparison[] {
  const comparisons = findTables(page, suite).tables.trim().split("\n\n").flatMap(readTable);
  return comparisons.map(([what, , against, , ratio]) => ({ what, against, cost: costIn(ratio) }));
}

/** With no tables, the suite was skipped on this machine, and the page keeps what it has. */
export function withTables(page: string, name: string, tables: readonly string[]): string {
  if (tables.length === 0) return page;
  const { before, after } = findTables(page, name);
  return `${before}\n${tables.join("\n\n")}\n${after}`;
}

function findTables(page: string, name: string): { before: string; tables: string; after: string } {
  const marker = `<!-- bench: ${name} -->`;
  const found = new RegExp(`^(.*?${marker}\\n)((?:\\n(?:\\|[^\\n]*\\n)+)*)(.*)$`, "s").exec(page);
  if (!found) throw new Error(`the page has no place for this table; add the line ${marker}`);
  const [, before = "", tables = "", after = ""] = found;
  return { before, tables, after };
}

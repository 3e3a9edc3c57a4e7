import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MACHINE, type Row, tableHead, tableLine } from "../report.js";
import { drawChart } from "./chart.js";
import { headlinesOf } from "./headlines.js";
import { withRows, withTables } from "./tables.js";

/** Puts a suite's figures and this machine in `performance.md`, and then draws the chart from all of that page. */
export function writePage(folder: string, suite: string, rows: readonly Row[]): void {
  const file = join(folder, "performance.md");
  const machine = `${tableHead(Object.keys(MACHINE))}\n${tableLine(Object.values(MACHINE))}`;
  const page = withTables(withRows(readFileSync(file, "utf8"), suite, rows), "machine", [machine]);
  writeFileSync(file, page);
  writeFileSync(join(folder, "performance.svg"), drawChart(headlinesOf(page)));
}

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Row } from "../report.js";
import { drawChart } from "./chart.js";
import { headlinesOf } from "./headlines.js";
import { withRows } from "./tables.js";

/** Puts a suite's figures in `performance.md`, and then draws the chart from all of that page. */
export function writePage(folder: string, suite: string, rows: readonly Row[]): void {
  const file = join(folder, "performance.md");
  const page = withRows(readFileSync(file, "utf8"), suite, rows);
  writeFileSync(file, page);
  writeFileSync(join(folder, "performance.svg"), drawChart(headlinesOf(page)));
}

// How comparisons are set in Markdown tables, and read back from them.

import { type Cells, COLUMNS, tableHead, tableLine } from "../report.js";

const BESIDE = "Beside ";
const JOB_COLUMNS = COLUMNS.slice(0, 2);
/** Fewer comparisons than this are not worth a table of their own. */
const LEAST_IN_A_GRID = 4;

/** The comparisons of one of our figures. */
type Job = readonly [Cells, ...Cells[]];

/** Jobs that have the same peers get a table with a column for each peer. The rest share a plain table, which comes last. */
export function tablesOf(comparisons: readonly Cells[]): string[] {
  const jobs = groupsOf(comparisons, ([what, ours]) => `${what} ${ours}`);
  const grids = groupsOf(jobs, (job) => peersOf(job).join()).filter(
    (group) => group.length > 1 && group.flat().length >= LEAST_IN_A_GRID,
  );
  const rest = jobs.filter((job) => !grids.flat().includes(job)).flat();
  return [...grids.map(gridOf), ...(rest.length > 0 ? [tableOf(COLUMNS, rest)] : [])];
}

/** A table of our figures alone. */
export function figuresTable(comparisons: readonly Cells[]): string {
  return tableOf(
    JOB_COLUMNS,
    comparisons.map(([what, ours]) => [what, ours]),
  );
}

/** The comparisons in one of the tables that `tablesOf` gave. */
export function readTable(table: string): Cells[] {
  const [head = [], , ...lines] = table.split("\n").map((line) => line.slice(2, -2).split(" | "));
  if (head.join() === COLUMNS.join()) return lines as Cells[];
  const peers = head.slice(JOB_COLUMNS.length).map((column) => column.slice(BESIDE.length));
  return lines.flatMap(([what, ours, ...cells]) =>
    cells.map((cell, index) => [what, ours, peers[index], ...cell.split(": ")] as Cells),
  );
}

function gridOf(jobs: readonly [Job, ...Job[]]): string {
  return tableOf(
    [...JOB_COLUMNS, ...peersOf(jobs[0]).map((peer) => BESIDE + peer)],
    jobs.map((job) => [job[0][0], job[0][1], ...job.map(([, , , theirs, ratio]) => `${theirs}: ${ratio}`)]),
  );
}

function tableOf(columns: readonly string[], lines: readonly (readonly string[])[]): string {
  return [tableHead(columns), ...lines.map(tableLine)].join("\n");
}

function peersOf(job: Job): string[] {
  return job.map(([, , against]) => against);
}

/** `Map.groupBy`, which Node 20 lacks. */
function groupsOf<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item] as [Item, ...Item[]]);
  return [...groups.values()];
}

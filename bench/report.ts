import { availableParallelism, cpus, type } from "node:os";
import type { Samples } from "./measure.js";

/** One comparison. In every unit, less is better. */
export interface Row {
  readonly what: string;
  readonly unit: "ms" | "MB" | "kB" | "calls" | "statements" | "actions";
  readonly ours: Samples;
  readonly against: string;
  readonly theirs: Samples;
  /** How many times better we must be, or how many times the other's cost we may have. */
  readonly target?: { readonly timesBetter: number } | { readonly timesAtMost: number };
}

export type Suite = () => AsyncIterable<Row>;

/** What a row is against when it has no peer, and `theirs` is only a limit that we have set. */
export const BOUND = "its bound";

export const COLUMNS: readonly string[] = ["What", "adk-gen", "Beside", "Its figure", "Ratio"];

export type Cells = [what: string, ours: string, against: string, theirs: string, ratio: string];

export const MACHINE: Readonly<Record<string, string>> = {
  Node: process.versions.node,
  System: type(),
  Processor: `${availableParallelism()} cores of ${cpus()[0]?.model}`,
};

export function cellsOf(row: Row): Cells {
  const { what, unit, ours, against, theirs } = row;
  const cost = costOf(row);
  return [what, figure(ours, unit), against, figure(theirs, unit), ratioText(cost)];
}

export function ratioText(cost: number): string {
  return cost > 1 ? `${rounded(cost)}x the cost` : `${rounded(1 / cost)}x better`;
}

/** The cost that `ratioText` spelled. */
export function costIn(text: string): number {
  const times = Number.parseFloat(text.replaceAll(",", ""));
  return text.endsWith("better") ? 1 / times : times;
}

export function tableHead(columns: readonly string[]): string {
  return `${tableLine(columns)}\n${tableLine(columns.map(() => "---"))}`;
}

export function tableLine(cells: readonly string[]): string {
  return `| ${cells.join(" | ")} |`;
}

function costOf({ ours, theirs }: Row): number {
  return quantile(ours, 0.5) / quantile(theirs, 0.5);
}

export function verdictOf(row: Row): string {
  const { target } = row;
  if (!target) return "";
  const [goal, limit] =
    "timesAtMost" in target
      ? [`at most ${target.timesAtMost}x`, target.timesAtMost]
      : [`${rounded(target.timesBetter)}x`, 1 / target.timesBetter];
  return `${goal}: ${costOf(row) <= limit ? "met" : "**missed**"}`;
}

const LEAST_SHOWN_SPREAD = 5;

/** The median, and half the interquartile range as a share of it. */
function figure(samples: Samples, unit: Row["unit"]): string {
  const median = quantile(samples, 0.5);
  const spread = Math.round((50 * (quantile(samples, 0.75) - quantile(samples, 0.25))) / median);
  const amount = unit === "ms" && median < 1 ? `${rounded(median * 1000)} µs` : `${rounded(median)} ${unit}`;
  return spread >= LEAST_SHOWN_SPREAD ? `${amount} ±${spread}%` : amount;
}

function quantile(samples: Samples, share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below = Number.NaN, above = below] = sorted.slice(Math.floor(position));
  return below + (above - below) * (position % 1);
}

function rounded(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

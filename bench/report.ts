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

export const HEADING =
  "| What | adk-gen | Beside | Its figure | Ratio | Target |\n| --- | --- | --- | --- | --- | --- |";

export function renderRow({ what, unit, ours, against, theirs, target }: Row): string {
  const cost = quantile(ours, 0.5) / quantile(theirs, 0.5);
  const asCost = target ? "timesAtMost" in target : cost > 1;
  const ratio = asCost ? `${rounded(cost)}x the cost` : `${rounded(1 / cost)}x better`;
  return `| ${what} | ${figure(ours, unit)} | ${against} | ${figure(theirs, unit)} | ${ratio} | ${verdict(cost, target)} |`;
}

function verdict(cost: number, target: Row["target"]): string {
  if (!target) return "";
  const [goal, limit] =
    "timesAtMost" in target
      ? [`at most ${target.timesAtMost}x`, target.timesAtMost]
      : [`${rounded(target.timesBetter)}x`, 1 / target.timesBetter];
  return `${goal}: ${cost <= limit ? "met" : "**missed**"}`;
}

/** The median, and half the interquartile range as a share of it. */
function figure(samples: Samples, unit: Row["unit"]): string {
  const median = quantile(samples, 0.5);
  const spread = Math.round((50 * (quantile(samples, 0.75) - quantile(samples, 0.25))) / median);
  const amount = unit === "ms" && median < 1 ? `${rounded(median * 1000)} µs` : `${rounded(median)} ${unit}`;
  return samples.length > 1 ? `${amount} ±${spread}%` : amount;
}

export function quantile(samples: Samples, share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below = Number.NaN, above = below] = sorted.slice(Math.floor(position));
  return below + (above - below) * (position % 1);
}

function rounded(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

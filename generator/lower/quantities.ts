import { DURATION_UNITS, formatQuantity, SIZE_UNITS, type Units } from "../../runtime/values/units.js";
import type { Code } from "../diagnostics/catalogue.js";
import { listed, quote } from "../diagnostics/suggest.js";
import type { Source } from "../source/source.js";
import type { Path } from "../source/tree.js";

interface Measure {
  readonly code: Code;
  readonly units: Units;
  readonly example: string;
  readonly least: string;
  readonly most: string;
}

/** The longest duration stays well short of the 24 days at which Node's timers overflow. */
export const DURATION: Measure = {
  code: "invalid-duration",
  units: DURATION_UNITS,
  example: "30s",
  least: "1ms",
  most: "24h",
};
export const SIZE: Measure = {
  code: "invalid-size",
  units: SIZE_UNITS,
  example: "10MiB",
  least: "0B",
  most: "1000000GiB",
};
export const OUTPUT_SIZE: Measure = { ...SIZE, least: "1B", most: "64MiB" };
export const RESULT_SIZE: Measure = { ...SIZE, example: "100KiB", least: "256B" };

export function memorySize(mostBytes: number): Measure {
  return { ...SIZE, example: "256MiB", least: "1MiB", most: formatQuantity(mostBytes, SIZE_UNITS) };
}

/** Converts a duration to milliseconds, or a size to bytes. An invalid one is reported, and gives `undefined`. */
export function lowerQuantity(
  source: Source,
  written: string | number | undefined,
  at: Path,
  measure: Measure,
): number | undefined {
  if (written === undefined) return undefined;
  const { code, units, example, least, most } = measure;
  const amount = amountOf(String(written), units);
  if (amount >= amountOf(least, units) && amount <= amountOf(most, units)) return amount;
  const rule = Number.isNaN(amount)
    ? `needs a number and a unit (${listed([...units.keys()], "or")}), as in ${example}`
    : `must lie between ${least} and ${most}`;
  source.report(code, at, `${quote(source.typedAt(at))} ${rule}`);
  return undefined;
}

function amountOf(text: string, units: Units): number {
  const [, number, unit = ""] = /^(\d+(?:\.\d+)?) ?([A-Za-z]+)$/.exec(text) ?? [];
  return Math.round(Number(number) * (units.get(unit) ?? Number.NaN));
}

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Job } from "./jobs.js";

const ROWS = 1500;
const REGIONS = 12;

/** Writes a CSV into the folder. The job, given the path at which Python sees that, gives its best region's total. */
export function groupedCsv(dir: string): (folder: string) => Job {
  const rows = Array.from({ length: ROWS }, (_, id) => [id, (id * 7) % REGIONS, (id * 7919) % 1009] as const);
  const lines = rows.map(([id, region, units]) => `${id},region ${region},${units}`);
  writeFileSync(join(dir, "sales.csv"), ["id,region,units", ...lines].join("\n"));
  const totalOf = (wanted: number): number =>
    rows.reduce((sum, [, region, units]) => sum + (region === wanted ? units : 0), 0);
  const expected = Math.max(...Array.from({ length: REGIONS }, (_, region) => totalOf(region)));
  return (folder) => ({
    code: `import pandas as pd
sales = pd.read_csv(${JSON.stringify(`${folder}/sales.csv`)})
int(sales.groupby("region")["units"].sum().max())`,
    input: null,
    expected,
  });
}

/** Sorts, groups and joins two million rows. */
export const HEAVY: Job = {
  code: `import numpy as np, pandas as pd
n = np.arange(2_000_000)
frame = pd.DataFrame({"key": n * 7919 % 100_003, "value": n * 31 % 1009})
for _ in range(3):
    totals = frame.sort_values(["value", "key"]).groupby("key", as_index=False)["value"].sum()
    joined = frame.merge(totals, on="key")
len(joined)`,
  input: null,
  expected: 2_000_000,
};

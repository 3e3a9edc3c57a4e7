import { deepEqual, equal } from "node:assert/strict";
import type { Json, OneShotExecutor, ReplExecutor } from "adk-gen";
import type { PyodideInterface } from "pyodide";

/** Python whose last line is an expression, and the value that it must have. */
export interface Job {
  readonly code: string;
  readonly input: Json;
  readonly expected: Json;
}

export const TRIVIAL: Job = { code: "input + 2", input: 1, expected: 3 };

export async function runConfined(
  python: OneShotExecutor | ReplExecutor,
  { code, input, expected }: Job,
): Promise<void> {
  const { status, stderr, output } = await python.execute({ code, input });
  equal(status, "success", stderr);
  deepEqual(output, expected);
}

export function runStock(pyodide: PyodideInterface, { code, input, expected }: Job): void {
  const globals = pyodide.toPy({ input });
  const output = pyodide.runPython(code, { globals });
  deepEqual(output?.toJs?.({ dict_converter: Object.fromEntries }) ?? output, expected);
  output?.destroy?.();
  // Functions refer to their globals, and would keep the data until the next collection.
  globals.clear();
  globals.destroy();
}

export function hostCalls(count: number): Job {
  return {
    code: "total = 0\nfor _ in range(input):\n    total = add(total, 1)\ntotal",
    input: count,
    expected: count,
  };
}

/** Parses orders from JSON, totals them by customer, and names the best three. */
export function orderReport(count: number): Job {
  const orders = Array.from({ length: count }, (_, id) => ({
    customer: `c${(id * 7) % 97}`,
    cents: (id * 7919) % 10_007,
    paid: id % 5 !== 0,
  }));
  const totals = new Map<string, number>();
  for (const { customer, cents, paid } of orders) if (paid) totals.set(customer, (totals.get(customer) ?? 0) + cents);
  const code = `import json
totals = {}
for order in json.loads(input):
    if order["paid"]:
        totals[order["customer"]] = totals.get(order["customer"], 0) + order["cents"]
[[name, cents] for name, cents in sorted(totals.items(), key=lambda pair: -pair[1])[:3]]`;
  return { code, input: JSON.stringify(orders), expected: [...totals].sort((a, b) => b[1] - a[1]).slice(0, 3) };
}

/** The edit distance of two texts, by dynamic programming. */
export function editDistance(length: number): Job {
  const code = `def distance(left, right):
    above = list(range(len(right) + 1))
    for i, a in enumerate(left):
        row = [i + 1]
        for j, b in enumerate(right):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (0 if a == b else 1)))
        above = row
    return above[-1]
distance(input[0], input[1])`;
  const left = Array.from({ length }, (_, index) => "acgt"[((index * index) % 7) % 4]).join("");
  // Each "-" is a letter that the other text lacks, so it costs exactly one edit.
  return { code, input: [left, left.replace(/(.{9})./g, "$1-")], expected: Math.floor(length / 10) };
}

import type { VNode } from "preact";
import { formatCost, type RunUsage } from "../../runtime/core/usage.js";

const ROWS: readonly [label: string, text: (usage: RunUsage) => string][] = [
  ["Model calls", ({ modelCalls }) => modelCalls.toLocaleString("en")],
  ["Tokens in", ({ inputTokens }) => inputTokens.toLocaleString("en")],
  ["Cached", ({ inputTokens: all, cachedInputTokens }) => `${all && Math.round((100 * cachedInputTokens) / all)}%`],
  ["Tokens out", ({ outputTokens }) => outputTokens.toLocaleString("en")],
  ["Cost", ({ cost }) => (cost === undefined ? "unknown" : formatCost(cost).replace("cost ", ""))],
];

/** A column for each of these, by its heading. */
export function UsageTable({ of }: { of: Readonly<Record<string, RunUsage>> }): VNode {
  return (
    <table class="usage" aria-label="Usage">
      <thead>
        <tr>
          <td />
          {Object.keys(of).map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {ROWS.map(([label, text]) => (
          <tr key={label}>
            <th scope="row">{label}</th>
            {Object.entries(of).map(([heading, usage]) => (
              <td key={heading}>{text(usage)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

import type { VNode } from "preact";
import { costText, type Spend } from "../timeline/spend.js";

const ROWS: readonly [label: string, text: (usage: Spend) => string][] = [
  ["Model calls", ({ modelCalls }) => modelCalls.toLocaleString("en")],
  ["Tokens in", ({ inputTokens }) => inputTokens.toLocaleString("en")],
  ["Cached", ({ inputTokens: all, cachedInputTokens }) => `${all && Math.round((100 * cachedInputTokens) / all)}%`],
  ["Tokens out", ({ outputTokens }) => outputTokens.toLocaleString("en")],
  ["Cost", (spend) => costText(spend) ?? "unknown"],
];

/** A column for each of these, by its heading. */
export function UsageTable({ of }: { of: Readonly<Record<string, Spend>> }): VNode {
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

import { formatCost, type RunUsage } from "../../runtime/core/usage.js";
import { counted } from "./text.js";

/** One line about tokens and cost, or `undefined` where no model has reported any, as under a script. */
export function describeUsage(usage: RunUsage): string | undefined {
  const { inputTokens, cachedInputTokens, outputTokens, modelCalls, cost } = usage;
  if (inputTokens + outputTokens === 0) return undefined;
  const cached = cachedInputTokens > 0 ? ` (${cachedInputTokens.toLocaleString("en")} cached)` : "";
  return [
    `${inputTokens.toLocaleString("en")} tokens in${cached}`,
    `${outputTokens.toLocaleString("en")} out`,
    counted(modelCalls, "model call"),
    ...(cost === undefined ? [] : [`cost ${formatCost(cost)}`]),
  ].join(", ");
}

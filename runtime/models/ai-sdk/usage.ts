import type { Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { TokenCounts } from "./specification.js";

/** The input's total includes the cached tokens, and the output's includes the reasoning. */
export function usageOf(counts: TokenCounts | undefined): Usage | undefined {
  if (!counts) return undefined;
  const { inputTokens, outputTokens, cachedInputTokens: cacheRead, reasoningTokens: reasoning } = counts;
  const input = typeof inputTokens === "object" ? inputTokens : { total: inputTokens, cacheRead, cacheWrite: 0 };
  const output = typeof outputTokens === "object" ? outputTokens : { total: outputTokens, reasoning };
  if (input.total === undefined && output.total === undefined) return undefined;
  const prompt = input.total ?? 0;
  const thoughts = output.reasoning ?? 0;
  // Under version 2, some providers count the reasoning only in the total of all tokens.
  const written = Math.max(output.total ?? 0, thoughts && (counts.totalTokens ?? 0) - prompt, thoughts);
  return compact<Usage>({
    promptTokenCount: prompt,
    candidatesTokenCount: written - thoughts,
    thoughtsTokenCount: thoughts || undefined,
    cachedContentTokenCount: input.cacheRead || undefined,
    cacheCreationTokenCount: input.cacheWrite || undefined,
    totalTokenCount: prompt + written,
  });
}

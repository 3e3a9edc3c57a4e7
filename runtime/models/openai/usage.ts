import type { Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";

type Count = number | null | undefined;

/** The counts under all the names that the compatible servers give them. */
export interface ReportedUsage {
  readonly prompt_tokens?: Count;
  readonly input_tokens?: Count;
  readonly completion_tokens?: Count;
  readonly output_tokens?: Count;
  readonly total_tokens?: Count;
  readonly reasoning_tokens?: Count;
  readonly completion_tokens_details?: { readonly reasoning_tokens?: Count } | null;
  readonly prompt_tokens_details?: { readonly cached_tokens?: Count; readonly cache_write_tokens?: Count } | null;
  readonly prompt_cache_hit_tokens?: Count;
  readonly num_cached_tokens?: Count;
  readonly cached_tokens?: Count;
  readonly cache_creation_input_tokens?: Count;
}

export function usageOf(usage: ReportedUsage): Usage | undefined {
  const prompt = usage.prompt_tokens ?? usage.input_tokens ?? 0;
  const completion = usage.completion_tokens ?? usage.output_tokens ?? 0;
  const total = usage.total_tokens || prompt + completion;
  if (total === 0) return undefined;
  // Most servers count the reasoning within the completion. xAI and Gemini count it only in the total.
  const apart = prompt > 0 ? Math.max(0, total - prompt - completion) : 0;
  const thoughts = usage.completion_tokens_details?.reasoning_tokens || usage.reasoning_tokens || apart;
  const details = usage.prompt_tokens_details;
  return compact<Usage>({
    promptTokenCount: prompt,
    candidatesTokenCount: Math.max(0, completion + apart - thoughts),
    thoughtsTokenCount: thoughts || undefined,
    cachedContentTokenCount:
      details?.cached_tokens ||
      usage.prompt_cache_hit_tokens ||
      usage.num_cached_tokens ||
      usage.cached_tokens ||
      undefined,
    cacheCreationTokenCount: details?.cache_write_tokens || usage.cache_creation_input_tokens || undefined,
    totalTokenCount: total,
  });
}

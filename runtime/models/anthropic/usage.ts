import type { Message } from "@anthropic-ai/sdk/resources/messages/messages";
import type { Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";

export type MessageUsage = Partial<Message["usage"]>;

/** The sum over a turn's messages. Anthropic counts cached input apart from `input_tokens`, and thinking within `output_tokens`. */
export function usageOf(messages: readonly MessageUsage[]): Usage | undefined {
  if (messages.every(({ input_tokens }) => input_tokens === undefined)) return undefined;
  const sum = (count: (usage: MessageUsage) => number | null | undefined): number =>
    messages.reduce((total, usage) => total + (count(usage) ?? 0), 0);
  const cached = sum((usage) => usage.cache_read_input_tokens);
  const written = sum((usage) => usage.cache_creation_input_tokens);
  const prompt = sum((usage) => usage.input_tokens) + cached + written;
  const output = sum((usage) => usage.output_tokens);
  const thoughts = sum((usage) => usage.output_tokens_details?.thinking_tokens);
  return compact<Usage>({
    promptTokenCount: prompt,
    candidatesTokenCount: output - thoughts,
    thoughtsTokenCount: thoughts || undefined,
    cachedContentTokenCount: cached || undefined,
    cacheCreationTokenCount: written || undefined,
    totalTokenCount: prompt + output,
  });
}

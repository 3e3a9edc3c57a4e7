import type { Event } from "./event.js";
import type { Price, Usage } from "./llm.js";

/** What some model calls have used. */
export interface RunUsage {
  /** All that the models were given, whether or not it came from a cache. */
  readonly inputTokens: number;
  /** The part of `inputTokens` that was read from a provider's cache. */
  readonly cachedInputTokens: number;
  /** All that the models wrote, with their reasoning. */
  readonly outputTokens: number;
  readonly modelCalls: number;
  /** Left out unless every model that answered has a price and reported its tokens. */
  readonly cost?: number;
}

/** What an event keeps of the model calls that it paid for. */
export type ModelCallRecord = Pick<Event, "usageMetadata" | "modelVersion">;

const PRICED_TOKENS = 1_000_000;

export function inputTokensOf({ promptTokenCount = 0, toolUsePromptTokenCount = 0 }: Usage): number {
  return promptTokenCount + toolUsePromptTokenCount;
}

export function outputTokensOf({ candidatesTokenCount = 0, thoughtsTokenCount = 0 }: Usage): number {
  return candidatesTokenCount + thoughtsTokenCount;
}

export function costOf(usage: Usage, { input, cachedInput = input, output }: Price): number {
  const cached = usage.cachedContentTokenCount ?? 0;
  const fresh = Math.max(0, inputTokensOf(usage) - cached);
  return (fresh * input + cached * cachedInput + outputTokensOf(usage) * output) / PRICED_TOKENS;
}

/** The sum over the model calls that these events record. */
export function totalUsage(events: Iterable<ModelCallRecord>): RunUsage {
  const total = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, modelCalls: 0 };
  let cost: number | undefined = 0;
  for (const { usageMetadata, modelVersion } of events) {
    if (!usageMetadata && modelVersion === undefined) continue;
    const usage = usageMetadata ?? {};
    total.inputTokens += inputTokensOf(usage);
    total.cachedInputTokens += usage.cachedContentTokenCount ?? 0;
    total.outputTokens += outputTokensOf(usage);
    total.modelCalls += usage.modelCalls ?? 1;
    cost = cost === undefined || usage.cost === undefined ? undefined : cost + usage.cost;
  }
  return cost === undefined ? total : { ...total, cost };
}

/** A price has no currency, so neither has a cost. A small one keeps three significant digits. */
export function formatCost(cost: number): string {
  const digits = cost < 1 ? { maximumSignificantDigits: 3 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return cost.toLocaleString("en", digits);
}

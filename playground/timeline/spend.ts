import { formatCost, type ModelCallRecord, type RunUsage, totalUsage } from "../../runtime/core/usage.js";
import type { WireEvent } from "../connection/wire.js";
import type { SessionView } from "../conversation/session-view.js";
import { callRecordOf } from "./timeline.js";

export interface Spend extends RunUsage {
  readonly totalTokens: number;
  /** The cost of the calls that have one. */
  readonly knownCost: number;
}

export function spendOfCalls(calls: readonly ModelCallRecord[]): Spend {
  const sumOf = (key: "cost" | "totalTokenCount"): number =>
    calls.reduce((sum, { usageMetadata }) => sum + (usageMetadata?.[key] ?? 0), 0);
  return { ...totalUsage(calls), totalTokens: sumOf("totalTokenCount"), knownCost: sumOf("cost") };
}

export function spendOf(events: readonly WireEvent[]): Spend {
  return spendOfCalls(events.map(callRecordOf));
}

export function spendOfSession({ events, takenBack }: SessionView): Spend {
  return spendOf([...takenBack, ...events]);
}

/** The cost, or the part of it that is known, if any is. */
export function costText({ cost, knownCost }: Spend): string | undefined {
  const amount = formatCost(knownCost);
  if (cost !== undefined) return amount;
  return knownCost > 0 ? `at least ${amount}` : undefined;
}

import type { ThinkingConfig, ThinkingLevel } from "@google/genai";
import { getOwn } from "../../values/json.js";
import type { Concessions } from "../request/concessions.js";

/** Each effort as a level, and as a budget that every 2.5 model takes. */
const EFFORTS: Readonly<Record<string, { readonly level: string; readonly budget: number }>> = {
  none: { level: "MINIMAL", budget: 0 },
  minimal: { level: "MINIMAL", budget: 512 },
  low: { level: "LOW", budget: 2048 },
  medium: { level: "MEDIUM", budget: 8192 },
  high: { level: "HIGH", budget: 24_576 },
  xhigh: { level: "HIGH", budget: 24_576 },
  max: { level: "HIGH", budget: 24_576 },
};
const PRO_LEAST_BUDGET = 128;

/** The nearest to `effort` that the model has. Gemini 2.5 takes only a budget, and a Pro model always thinks. */
export function thinkingConfig(effort: string, model: string, conceded: Concessions): ThinkingConfig {
  const known = getOwn(EFFORTS, effort);
  const isPro = /-pro\b/.test(model);
  if (known && (/gemini-2\./.test(model) || conceded.has("thinkingBudget")))
    return { thinkingBudget: Math.max(known.budget, isPro ? PRO_LEAST_BUDGET : 0) };
  let level = known?.level ?? effort.toUpperCase();
  if (level === "MINIMAL" && (isPro || conceded.has("lowOrHighThinking"))) level = "LOW";
  if (level === "MEDIUM" && conceded.has("lowOrHighThinking")) level = "HIGH";
  return { thinkingLevel: level as ThinkingLevel };
}

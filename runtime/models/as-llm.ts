import { AdkError } from "../core/error.js";
import type { AiSdkModel, Llm } from "../core/llm.js";
import { aiSdkModel, checkAwaited } from "./ai-sdk/model.js";

/** One AI SDK model is one `Llm`, so that what is learned of its server holds for every agent. */
const converted = new WeakMap<AiSdkModel, Llm>();

export function isAiSdkModel(model: Llm | AiSdkModel): model is AiSdkModel {
  return "specificationVersion" in Object(model);
}

export function asLlm(model: Llm | AiSdkModel): Llm {
  if (!isAiSdkModel(model)) {
    if (typeof model?.generateContent === "function") return model;
    checkAwaited(model);
    throw new AdkError("config", 'a model must be an Llm, such as providerModel("provider/name"), or an AI SDK model');
  }
  const llm = converted.get(model) ?? aiSdkModel(model);
  converted.set(model, llm);
  return llm;
}

/** The model, and then each of its fallbacks followed by that one's own. None is listed twice. */
export function withFallbacks(model: Llm, found = new Set<Llm>()): Set<Llm> {
  found.add(model);
  for (const next of model.fallback?.map(asLlm) ?? []) if (!found.has(next)) withFallbacks(next, found);
  return found;
}

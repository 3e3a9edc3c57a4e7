import { AdkError } from "../core/error.js";
import type { AiSdkModel, Llm } from "../core/llm.js";
import { aiSdkModel, checkAwaited } from "../models/ai-sdk/model.js";
import { isAiSdkModel } from "../models/as-llm.js";
import { type ProviderOptions, providerModel } from "../models/provider-model.js";
import { parseModelReference } from "../models/reference.js";
import type { AppDeclaration, NamedModelDeclaration } from "./declaration.js";
import { modelNamesOf } from "./named-models.js";

/** Models by the names that a spec uses for those that they replace. A string is `provider/name`. */
export type ModelReplacements<Name extends string = string> = [Name] extends [never]
  ? Readonly<Record<string, never>>
  : { readonly [Key in Name]?: Llm | AiSdkModel | string | undefined };

type Replacement = NonNullable<ModelReplacements[string]>;

/** Throws for a name that the spec does not use, since the model that was meant would be called instead. */
export function checkReplacements(app: AppDeclaration, replacements: ModelReplacements | undefined): void {
  if (!replacements) return;
  const known = modelNamesOf(Object.entries(app.models ?? {}), Object.values(app.agents));
  for (const [name, replacement] of Object.entries(replacements)) {
    if (!known.includes(name)) {
      const choices = known.length > 0 ? `its models are ${known.join(", ")}` : "it has none";
      throw new AdkError("config", `the app "${app.name}" has no model "${name}" to replace; ${choices}`);
    }
    checkAwaited(replacement);
    if (replacement !== undefined && !isModel(replacement))
      throw new AdkError("config", `the model "${name}" must be replaced by an Llm, an AI SDK model or provider/name`);
  }
}

function isModel(value: Replacement): boolean {
  if (typeof value === "string") return parseModelReference(value) !== undefined;
  return isAiSdkModel(value) || "generateContent" in Object(value);
}

/** Whether a replacement brings a list of fallbacks, which then takes the place of the spec's. */
export function bringsFallback(replacement: Replacement | undefined): boolean {
  return typeof replacement === "object" && !isAiSdkModel(replacement) && replacement.fallback !== undefined;
}

/**
 * The spec's `retries` and `timeout` say how patient the app is, and hold for a replacement that has none of its own.
 * Its address, key, price and context describe the model that is gone.
 */
export function replacedModel(
  replacement: Replacement,
  { retries, timeoutMs }: NamedModelDeclaration,
  options: ProviderOptions,
): Llm {
  if (typeof replacement !== "string")
    return isAiSdkModel(replacement) ? aiSdkModel(replacement, { retries, timeoutMs }) : replacement;
  const reference = parseModelReference(replacement);
  return providerModel(reference ? { ...reference, retries, timeoutMs } : replacement, options);
}

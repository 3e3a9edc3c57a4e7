import { AdkError } from "../../core/error.js";
import type { AiSdkModel, Llm } from "../../core/llm.js";
import { loadedOnFirstCall } from "../first-call.js";
import { providerModel } from "../provider-model.js";
import { configProblem } from "./abilities.js";
import type { AiSdkModelOptions } from "./options.js";

const VERSIONS: readonly AiSdkModel["specificationVersion"][] = ["v2", "v3", "v4"];

/** An AI SDK language model as an `Llm`. One that needs none of these options can be given to an agent as it is. */
export function aiSdkModel(model: AiSdkModel, options: AiSdkModelOptions = {}): Llm {
  checkModel(model);
  const name = `${model.provider}/${model.modelId}`;
  return {
    name,
    contextTokens: options.contextTokens,
    price: options.price,
    fallback: options.fallback?.map((next) => (typeof next === "string" ? providerModel(next) : next)),
    // Each provider reads only the options under its own name, so any of them can be sent those of another.
    api: "ai-sdk",
    problemWith: (config) => configProblem(model, config),
    generateContent: loadedOnFirstCall(async () => (await import("./connect.js")).connect(name, model, options)),
  };
}

export function checkAwaited(model: unknown): void {
  if (typeof Object(model).then === "function")
    throw new AdkError("config", "a model was given as a promise; await it first");
}

function checkModel(model: AiSdkModel): void {
  checkAwaited(model);
  const { specificationVersion: version, provider, modelId, doStream }: Partial<AiSdkModel> = Object(model);
  if (typeof doStream !== "function")
    throw new AdkError("config", `${modelId ?? "the value"} is not a language model of the AI SDK`);
  if (!VERSIONS.some((known) => known === version)) {
    throw new AdkError(
      "config",
      `${provider}/${modelId} follows version ${version} of the AI SDK's specification; use a release of its package that follows one of ${VERSIONS.join(", ")}`,
    );
  }
}

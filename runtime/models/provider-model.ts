import { AdkError } from "../core/error.js";
import type { Llm } from "../core/llm.js";
import { getOwn } from "../values/json.js";
import { configProblem } from "./abilities.js";
import { loadedOnFirstCall } from "./first-call.js";
import { apiOf, declaredSecrets, keyVariablesOf, type ModelDeclaration, parseModelReference } from "./reference.js";

export interface ProviderOptions {
  /** Looked up before the process's own variables. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
}

/** A provider's model, from `provider/name` or a declaration. Its SDK loads, and its key is read, at the first call. */
export function providerModel(model: string | ModelDeclaration, options: ProviderOptions = {}): Llm {
  const declaration: ModelDeclaration | undefined = typeof model === "string" ? parseModelReference(model) : model;
  if (!declaration) throw new AdkError("config", `unknown model "${model}": write provider/name`);
  const name = `${declaration.provider}/${declaration.name}`;
  const variable = (key: string): string | undefined => readVariable(key, options);
  return {
    name,
    contextTokens: declaration.contextTokens,
    price: declaration.price,
    fallback: declaration.fallback?.map((next) => (typeof next === "string" ? providerModel(next, options) : next)),
    api: apiOf(declaration),
    problemWith: (config) => configProblem(declaration, config),
    secrets: () => [
      ...keyVariablesOf(declaration).flatMap((key) => variable(key) ?? []),
      ...declaredSecrets(declaration),
    ],
    generateContent: loadedOnFirstCall(async () => (await import("./connect.js")).connect(name, declaration, variable)),
  };
}

/** A blank variable counts as one that is not set. */
export function readVariable(key: string, { env }: ProviderOptions): string | undefined {
  return (getOwn(env, key) ?? getOwn(process.env, key))?.trim() || undefined;
}

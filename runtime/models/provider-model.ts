import { AdkError } from "../core/error.js";
import type { Llm, LlmCallOptions, LlmRequest, LlmResponse } from "../core/llm.js";
import { getOwn } from "../values/json.js";
import { keyVariablesOf, type ModelDeclaration, parseModelReference } from "./reference.js";

export interface ProviderOptions {
  /** Looked up before the process's own variables. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
}

/** A provider's model, from `provider/name` or a declaration. Its SDK loads, and its key is read, at the first call. */
export function providerModel(model: string | ModelDeclaration, { env }: ProviderOptions = {}): Llm {
  const declaration = typeof model === "string" ? parseModelReference(model) : model;
  if (!declaration) throw new AdkError("config", `unknown model "${model}": write provider/name`);
  const name = `${declaration.provider}/${declaration.name}`;
  const variable = (key: string): string | undefined =>
    (getOwn(env, key) ?? getOwn(process.env, key))?.trim() || undefined;
  let generate: Llm["generateContent"] | undefined;
  async function* firstCall(request: LlmRequest, options: LlmCallOptions): AsyncIterable<LlmResponse> {
    generate ??= await (await import("./connect.js")).connect(name, declaration as ModelDeclaration, variable);
    yield* generate(request, options);
  }
  return {
    name,
    contextTokens: declaration.contextTokens,
    secrets: () => keyVariablesOf(declaration).flatMap((key) => variable(key) ?? []),
    generateContent: (request, options) => (generate ?? firstCall)(request, options),
  };
}

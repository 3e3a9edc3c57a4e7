import type { AiSdkModel, Llm, Price } from "../core/llm.js";
import { credentialsOf } from "../values/secrets/credentials.js";

export type { Price };

export const PROVIDERS = ["openai", "gemini", "anthropic", "ollama"] as const;

export type Provider = (typeof PROVIDERS)[number];

const USUAL_KEY_VARIABLES: Readonly<Record<Provider, readonly string[]>> = {
  openai: ["OPENAI_API_KEY"],
  gemini: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
  anthropic: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  ollama: ["OLLAMA_API_KEY"],
};

export interface ModelDeclaration {
  readonly provider: Provider;
  readonly name: string;
  readonly baseUrl?: string | undefined;
  /** The variable that holds the key. */
  readonly apiKeyEnv?: string | undefined;
  /** Sent with each request, to this model's server alone. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** The headers that hold a secret, beside those that are named like one. */
  readonly secretHeaders?: readonly string[] | undefined;
  readonly api?: "responses" | "chat" | undefined;
  /** What Chat Completions calls the token cap. Default: `max_tokens` for Ollama, and otherwise `max_completion_tokens`. */
  readonly tokenField?: "max_tokens" | "max_completion_tokens" | undefined;
  /** The size of the model's context. With it, a history is compacted before the provider refuses it. */
  readonly contextTokens?: number | undefined;
  /** How long the server may stay silent. The default is also the most: 5 minutes. */
  readonly timeoutMs?: number | undefined;
  /** How many times a request that failed for a passing reason is sent again. Default: 3. */
  readonly retries?: number | undefined;
  /** The models that an agent asks in order when this one is unavailable. A string is `provider/name`. */
  readonly fallback?: readonly (Llm | AiSdkModel | string)[] | undefined;
  /** With it, usage has a cost. */
  readonly price?: Price | undefined;
}

/** What decides the API that a model speaks. Of the address, it matters only whether there is one. */
export type ApiChoice = Pick<ModelDeclaration, "provider" | "api"> & { readonly baseUrl?: unknown };

/** Reads `provider/name`. The name may hold slashes of its own. */
export function parseModelReference(reference: string): Pick<ModelDeclaration, "provider" | "name"> | undefined {
  const [prefix, ...rest] = reference.split("/");
  const provider = PROVIDERS.find((known) => known === prefix);
  const name = rest.join("/");
  return provider && name.trim() !== "" ? { provider, name } : undefined;
}

/** OpenAI itself needs Responses for tools, while the servers that imitate it mostly speak Chat Completions. */
export function apiOf({ provider, baseUrl, api }: ApiChoice): "responses" | "chat" | "gemini" | "anthropic" {
  if (provider === "gemini" || provider === "anthropic") return provider;
  return api ?? (provider === "openai" && baseUrl === undefined ? "responses" : "chat");
}

/** The variables that may hold the model's key, the first that is set. A declared address gets none of the usual ones. */
export function keyVariablesOf({
  provider,
  baseUrl,
  apiKeyEnv,
}: ApiChoice & Pick<ModelDeclaration, "apiKeyEnv">): readonly string[] {
  if (apiKeyEnv !== undefined) return [apiKeyEnv];
  return baseUrl === undefined ? USUAL_KEY_VARIABLES[provider] : [];
}

/** The credentials in a model's address and headers. */
export function declaredSecrets({ baseUrl, headers = {}, secretHeaders }: ModelDeclaration): string[] {
  return credentialsOf(baseUrl, headers, secretHeaders);
}

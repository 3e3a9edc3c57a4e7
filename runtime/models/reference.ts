export const PROVIDERS = ["openai", "gemini", "anthropic", "ollama"] as const;

export type Provider = (typeof PROVIDERS)[number];

export interface ModelDeclaration {
  readonly provider: Provider;
  readonly name: string;
  readonly baseUrl?: string | undefined;
  /** The variable that holds the key. */
  readonly apiKeyEnv?: string | undefined;
  readonly api?: "responses" | "chat" | undefined;
}

/** Reads `provider/name`. The name may hold slashes of its own. */
export function parseModelReference(reference: string): ModelDeclaration | undefined {
  const [prefix, ...rest] = reference.split("/");
  const provider = PROVIDERS.find((known) => known === prefix);
  const name = rest.join("/");
  return provider && name.trim() !== "" ? { provider, name } : undefined;
}

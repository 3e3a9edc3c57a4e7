const { env } = process;

export interface Target {
  readonly title: string;
  /** The target is tested when one of these variables is set. */
  readonly needs: readonly string[];
  /** An entry of a spec's `models`. */
  readonly model: Readonly<Record<string, string | undefined>>;
}

function hosted(provider: string, name: string, ...needs: string[]): Target {
  const chosen = env[`ADK_GEN_LIVE_${provider.toUpperCase()}_MODEL`] || name;
  return { title: `${provider}/${chosen}`, needs, model: { provider, name: chosen } };
}

export const TARGETS: readonly Target[] = [
  {
    title: "a compatible server",
    needs: ["ADK_GEN_LIVE_URL"],
    model: {
      provider: "openai",
      // A server with one model, such as llama.cpp, takes any name.
      name: env.ADK_GEN_LIVE_MODEL || "default",
      base_url: env.ADK_GEN_LIVE_URL,
      api: env.ADK_GEN_LIVE_API || "chat",
    },
  },
  hosted("openai", "gpt-6-luna", "OPENAI_API_KEY"),
  hosted("gemini", "gemini-flash-latest", "GEMINI_API_KEY", "GOOGLE_API_KEY"),
  hosted("anthropic", "claude-haiku-5-5", "ANTHROPIC_API_KEY"),
];

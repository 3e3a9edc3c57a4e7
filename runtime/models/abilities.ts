import type { LlmRequest, ModelSettings } from "../core/llm.js";
import { type ApiChoice, apiOf } from "./reference.js";

type Api = ReturnType<typeof apiOf>;

export const API_NAMES: Readonly<Record<Api, string>> = {
  responses: "OpenAI's Responses API",
  chat: "the Chat Completions API",
  gemini: "Gemini",
  anthropic: "Anthropic's API",
};

const LACKING: Readonly<Partial<Record<Api, readonly (keyof ModelSettings)[]>>> = {
  responses: ["stop", "seed"],
  anthropic: ["temperature", "topP", "seed"],
};

/** Why a model's API cannot honour a config. That is an error, since leaving a part out would change the result in silence. */
export function configProblem(model: ApiChoice, config: LlmRequest["config"]): string | undefined {
  const api = apiOf(model);
  if (config.webSearch && (api === "chat" || model.provider === "ollama")) {
    const what = model.provider === "ollama" ? "Ollama" : API_NAMES.chat;
    return `${what} has no web_search; it needs Gemini, Anthropic or OpenAI's Responses API`;
  }
  const used = LACKING[api]?.filter((key) => config[key] !== undefined);
  if (!used?.length) return undefined;
  const keys = used.map((key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
  return `${API_NAMES[api]} has no setting ${keys.join(" or ")}; remove it from the agent's settings`;
}

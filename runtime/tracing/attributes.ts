import type { Attributes } from "@opentelemetry/api";
import type { Role } from "../core/content.js";
import type { FinishReason, Llm, LlmRequest, LlmResponse, ModelPart } from "../core/llm.js";
import { costOf } from "../core/usage.js";
import { getOwn } from "../values/json.js";

// Our values in the words of OpenTelemetry's GenAI conventions.

const PROVIDER_NAMES = { openai: "openai", anthropic: "anthropic", gemini: "gcp.gemini", ollama: "ollama" };
const ROLES: Readonly<Record<Role, string>> = { user: "user", model: "assistant", tool: "tool" };
const FINISH_REASONS: Readonly<Record<FinishReason, string>> = {
  STOP: "stop",
  MAX_TOKENS: "length",
  SAFETY: "content_filter",
  MALFORMED_FUNCTION_CALL: "error",
  OTHER: "error",
};

/** A built-in provider's model is named `provider/name`. Any other `Llm` is a provider of its own. */
export function modelIdentity({ name, api }: Llm): { provider: string; model: string } {
  const [prefix = "", ...rest] = name.split("/");
  const provider = rest.length > 0 ? (getOwn(PROVIDER_NAMES, prefix) ?? (api === "ai-sdk" && prefix)) : undefined;
  return provider ? { provider, model: rest.join("/") } : { provider: name, model: name };
}

export function requestAttributes({ config }: LlmRequest): Attributes {
  return {
    "gen_ai.request.temperature": config.temperature,
    "gen_ai.request.top_p": config.topP,
    "gen_ai.request.max_tokens": config.maxOutputTokens,
    "gen_ai.request.seed": config.seed,
    "gen_ai.request.stop_sequences": config.stop && [...config.stop],
    "gen_ai.output.type": config.responseSchema && "json",
  };
}

export function responseAttributes(response: LlmResponse, { price }: Llm): Attributes {
  const { promptTokenCount, candidatesTokenCount, thoughtsTokenCount, cachedContentTokenCount } = response.usage ?? {};
  return {
    "gen_ai.response.id": response.responseId,
    "gen_ai.response.model": response.modelVersion,
    "gen_ai.response.finish_reasons": [finishReasonOf(response)],
    "gen_ai.usage.input_tokens": promptTokenCount,
    // The conventions count reasoning as output.
    "gen_ai.usage.output_tokens":
      candidatesTokenCount === undefined ? thoughtsTokenCount : candidatesTokenCount + (thoughtsTokenCount ?? 0),
    "gen_ai.usage.reasoning.output_tokens": thoughtsTokenCount,
    "gen_ai.usage.cache_read.input_tokens": cachedContentTokenCount,
    "gen_ai.usage.cache_creation.input_tokens": response.usage?.cacheCreationTokenCount,
    "adk_gen.usage.cost": response.usage && price && costOf(response.usage, price),
  };
}

export function requestContent({ systemInstruction, contents }: LlmRequest): Attributes {
  return {
    "gen_ai.system_instructions": JSON.stringify([{ type: "text", content: systemInstruction }]),
    "gen_ai.input.messages": JSON.stringify(
      contents.map(({ role, parts }) => ({ role: ROLES[role], parts: parts.flatMap(messagePart) })),
    ),
  };
}

export function responseContent(response: LlmResponse): Attributes {
  const parts = response.content?.parts.flatMap(messagePart) ?? [];
  return {
    "gen_ai.output.messages": JSON.stringify([{ role: ROLES.model, parts, finish_reason: finishReasonOf(response) }]),
  };
}

function finishReasonOf({ finishReason = "STOP", content }: LlmResponse): string {
  const reason = getOwn(FINISH_REASONS, finishReason.toUpperCase()) ?? FINISH_REASONS.OTHER;
  return reason === FINISH_REASONS.STOP && content?.parts.some((part) => part.functionCall) ? "tool_call" : reason;
}

/** Media is recorded by its type alone: its bytes would swamp a span, and its address may be signed. */
function messagePart({ text, thought, functionCall, functionResponse, inlineData, fileData }: ModelPart): object[] {
  if (functionCall) {
    return [{ type: "tool_call", id: functionCall.id, name: functionCall.name, arguments: functionCall.args }];
  }
  if (functionResponse) {
    return [{ type: "tool_call_response", id: functionResponse.id, response: functionResponse.response }];
  }
  const media = inlineData ?? fileData;
  if (media) return [{ type: "media", mime_type: media.mimeType }];
  return text ? [{ type: thought ? "reasoning" : "text", content: text }] : [];
}

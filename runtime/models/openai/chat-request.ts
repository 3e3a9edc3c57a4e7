import type { ChatCompletionCreateParamsBase } from "openai/resources/chat/completions/completions.js";
import type { ReasoningEffort } from "openai/resources/shared.js";
import type { JsonSchema } from "../../core/json-schema.js";
import type { LlmRequest } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import type { ModelDeclaration } from "../reference.js";
import type { Concessions } from "../request/concessions.js";
import { withProviderOptions } from "../request/conversion.js";
import { chatMessages } from "./chat-messages.js";
import { isStrict } from "./schemas.js";

export function toChatRequest(
  request: LlmRequest,
  origin: Origin,
  { provider, tokenField }: ModelDeclaration,
  conceded: Concessions,
): ChatCompletionCreateParamsBase {
  const { tools, config } = request;
  const { responseSchema: schema } = config;
  const stream = !conceded.has("noStream");
  const strictness = (of: JsonSchema): { strict?: boolean } =>
    conceded.has("noStrict") ? {} : { strict: isStrict(of) };
  const hasOlderField = provider === "ollama" || conceded.has("olderTokenField");
  const body = compact<ChatCompletionCreateParamsBase>({
    model: origin.model,
    messages: chatMessages(request, origin, conceded),
    tools:
      tools.length === 0
        ? undefined
        : tools.map(({ name, description, parameters }) => ({
            type: "function",
            function: { name, description, parameters: { ...parameters }, ...strictness(parameters) },
          })),
    response_format: schema && {
      type: "json_schema",
      json_schema: { name: "output", schema: { ...schema }, ...strictness(schema) },
    },
    temperature: config.temperature,
    top_p: config.topP,
    [tokenField ?? (hasOlderField ? "max_tokens" : "max_completion_tokens")]: config.maxOutputTokens,
    stop: config.stop && [...config.stop],
    seed: config.seed,
    reasoning_effort: config.reasoningEffort as ReasoningEffort | undefined,
    stream_options: stream && !conceded.has("noStreamOptions") ? { include_usage: true } : undefined,
  });
  return { ...withProviderOptions(body, config.providerOptions), stream };
}

import type {
  ChatCompletionContentPart,
  ChatCompletionCreateParamsBase,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions/completions.js";
import type { ReasoningEffort } from "openai/resources/shared.js";
import { type Content, type Part, textOf } from "../../core/content.js";
import type { LlmRequest } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../caller.js";
import { providerCallIds, replayFor, unsupportedMedia, userText, withProviderOptions } from "../conversion.js";
import type { ModelDeclaration } from "../reference.js";
import { dataUrl, isStrict } from "./schemas.js";

const AUDIO_FORMATS: ReadonlyMap<string, "wav" | "mp3"> = new Map([
  ["audio/wav", "wav"],
  ["audio/x-wav", "wav"],
  ["audio/mpeg", "mp3"],
  ["audio/mp3", "mp3"],
]);

export function toChatRequest(
  { contents, tools, systemInstruction, config }: LlmRequest,
  origin: Origin,
  { provider, tokenField }: ModelDeclaration,
): ChatCompletionCreateParamsBase {
  const isOllama = provider === "ollama";
  const ids = providerCallIds(contents, origin);
  const messages: ChatCompletionMessageParam[] = systemInstruction
    ? [{ role: "system", content: systemInstruction }]
    : [];
  for (const content of contents) {
    if (content.role === "model") addReply(messages, content, origin, ids);
    else addInput(messages, content, ids, isOllama);
  }
  const { responseSchema: schema } = config;
  const request = compact<ChatCompletionCreateParamsBase>({
    model: origin.model,
    messages,
    tools:
      tools.length === 0
        ? undefined
        : tools.map(({ name, description, parameters }) => ({
            type: "function",
            function: { name, description, parameters: { ...parameters }, strict: isStrict(parameters) },
          })),
    response_format: schema && {
      type: "json_schema",
      json_schema: { name: "output", schema: { ...schema }, strict: isStrict(schema) },
    },
    temperature: config.temperature,
    top_p: config.topP,
    [tokenField ?? (isOllama ? "max_tokens" : "max_completion_tokens")]: config.maxOutputTokens,
    stop: config.stop && [...config.stop],
    seed: config.seed,
    reasoning_effort: config.reasoningEffort as ReasoningEffort | undefined,
  });
  return withProviderOptions(request, config.providerOptions);
}

function addReply(
  messages: ChatCompletionMessageParam[],
  content: Content,
  origin: Origin,
  ids: ReadonlyMap<string, string>,
): void {
  const text = textOf(content);
  const calls = content.parts.flatMap((part) => {
    const call = part.functionCall;
    if (!call) return [];
    return [
      {
        ...replayFor(part, origin),
        id: ids.get(call.id) ?? call.id,
        type: "function" as const,
        function: { name: call.name, arguments: JSON.stringify(call.args) },
      },
    ];
  });
  if (text === "" && calls.length === 0) return;
  const own = content.parts.find((part) => part.thought && replayFor(part, origin))?.replay?.data;
  messages.push({ ...own, role: "assistant", content: text || null, ...(calls.length > 0 && { tool_calls: calls }) });
}

/** A tool's message holds only text, so what the tool attached follows as the user's. */
function addInput(
  messages: ChatCompletionMessageParam[],
  { role, parts }: Content,
  ids: ReadonlyMap<string, string>,
  isOllama: boolean,
): void {
  const said: ChatCompletionContentPart[] = [];
  for (const part of parts) {
    const result = role === "tool" && part.functionResponse;
    if (result)
      messages.push({
        role: "tool",
        tool_call_id: ids.get(result.id) ?? result.id,
        content: JSON.stringify(result.response),
      });
    else said.push(contentPart(part, isOllama));
  }
  if (said.length === 0) return;
  // Plain text is a string, which every server takes.
  const texts = said.flatMap((piece) => (piece.type === "text" ? [piece.text] : []));
  const content = texts.length === said.length ? texts.join("\n\n") : said;
  // Many open models' templates demand that the roles alternate.
  const last = messages.at(-1);
  if (last?.role !== "user") messages.push({ role: "user", content });
  else if (typeof last.content === "string" && typeof content === "string") last.content += `\n\n${content}`;
  else
    last.content = [
      ...(typeof last.content === "string" ? [{ type: "text" as const, text: last.content }] : last.content),
      ...said,
    ];
}

function contentPart(part: Part, isOllama: boolean): ChatCompletionContentPart {
  const text = userText(part);
  if (text !== undefined) return { type: "text", text };
  const { inlineData, fileData } = part;
  if (inlineData?.mimeType.startsWith("image/")) return { type: "image_url", image_url: { url: dataUrl(inlineData) } };
  if (isOllama) throw unsupportedMedia("Ollama", part);
  if (fileData?.mimeType.startsWith("image/") && /^https?:/.test(fileData.fileUri))
    return { type: "image_url", image_url: { url: fileData.fileUri } };
  if (inlineData?.mimeType === "application/pdf")
    return { type: "file", file: { filename: "document.pdf", file_data: dataUrl(inlineData) } };
  const format = AUDIO_FORMATS.get(inlineData?.mimeType ?? "");
  if (inlineData && format) return { type: "input_audio", input_audio: { data: inlineData.data, format } };
  throw unsupportedMedia("the Chat Completions API", part);
}

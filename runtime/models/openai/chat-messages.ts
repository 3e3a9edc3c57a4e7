import type {
  ChatCompletionContentPart,
  ChatCompletionMessageParam,
  ChatCompletionMessageToolCall,
} from "openai/resources/chat/completions/completions.js";
import { type Part, textOf } from "../../core/content.js";
import type { JsonObject } from "../../core/json.js";
import type { LlmRequest } from "../../core/llm.js";
import type { Origin } from "../adapter.js";
import { providerCallIds, sendableName, shortCallId } from "../reply/calls.js";
import type { Concessions } from "../request/concessions.js";
import { jsonText, replayFor, userText } from "../request/conversion.js";
import { BRIDGE, messagePairsOf } from "../request/message-pairs.js";
import { dataUrl } from "./schemas.js";

/** The history in the strictest order that a server or a chat template demands. */
export function chatMessages(
  { contents, systemInstruction }: LlmRequest,
  origin: Origin,
  conceded: Concessions,
): ChatCompletionMessageParam[] {
  const ids = providerCallIds(contents, origin, shortCallId);
  const messages: ChatCompletionMessageParam[] = [];
  const exchanges = messagePairsOf(contents);
  if (systemInstruction.trim()) {
    if (conceded.has("noSystemRole")) exchanges[0]?.said.unshift({ text: systemInstruction });
    else messages.push({ role: "system", content: systemInstruction });
  }
  const addReply = (parts: readonly Part[]): void => {
    const text = textOf({ role: "model", parts: [...parts] });
    const calls = parts.flatMap((part) => toolCall(part, origin, ids) ?? []);
    messages.push({
      ...reasoningOf(parts, origin, conceded),
      role: "assistant",
      // A reply with neither text nor calls held only media, which an assistant's message cannot.
      content: text.trim() ? text : calls.length > 0 ? null : "(a file)",
      ...(calls.length > 0 && { tool_calls: calls }),
    });
  };
  for (const { results, said, reply } of exchanges) {
    for (const { id, response } of results)
      messages.push({ role: "tool", tool_call_id: ids.get(id) ?? id, content: jsonText(response) });
    // A tool's message holds only text, so what the tool attached follows as the user's.
    if (results.length > 0 && said.length > 0) addReply([{ text: BRIDGE }]);
    if (said.length > 0) messages.push({ role: "user", content: userContent(said) });
    if (reply.length > 0) addReply(reply);
  }
  return messages;
}

function toolCall(
  part: Part,
  origin: Origin,
  ids: ReadonlyMap<string, string>,
): ChatCompletionMessageToolCall | undefined {
  const call = part.functionCall;
  return (
    call && {
      ...replayFor(part, origin),
      id: ids.get(call.id) ?? call.id,
      type: "function",
      function: { name: sendableName(call.name), arguments: jsonText(call.args) },
    }
  );
}

/** One address can serve many models, and each takes only the signed blocks that it made itself. */
function reasoningOf(parts: readonly Part[], origin: Origin, conceded: Concessions): JsonObject {
  const own = parts.find((part) => part.thought && replayFor(part, origin))?.replay;
  const { reasoning, reasoning_content, reasoning_details, ...rest } = own?.data ?? {};
  if (conceded.has("noReasoning")) return rest;
  return {
    ...rest,
    ...(conceded.has("blankReasoning") && { reasoning_content: " " }),
    ...(reasoning && { reasoning }),
    ...(reasoning_content && { reasoning_content }),
    ...(reasoning_details && own?.model === origin.model && { reasoning_details }),
  };
}

/** Plain text is a string, which every server takes. */
function userContent(parts: readonly Part[]): string | ChatCompletionContentPart[] {
  const texts = parts.flatMap((part) => userText(part) ?? []);
  return texts.length === parts.length ? texts.join("\n\n") : parts.map(contentPart);
}

function contentPart(part: Part): ChatCompletionContentPart {
  const { inlineData, fileData } = part;
  if (fileData) return { type: "image_url", image_url: { url: fileData.fileUri } };
  if (!inlineData) return { type: "text", text: userText(part) ?? "" };
  const { mimeType, data } = inlineData;
  if (mimeType.startsWith("image/")) return { type: "image_url", image_url: { url: dataUrl(inlineData) } };
  if (mimeType.startsWith("audio/"))
    return { type: "input_audio", input_audio: { data, format: mimeType === "audio/wav" ? "wav" : "mp3" } };
  return { type: "file", file: { filename: "document.pdf", file_data: dataUrl(inlineData) } };
}

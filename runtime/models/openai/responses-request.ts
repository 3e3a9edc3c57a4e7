import type {
  ResponseCreateParamsBase,
  ResponseIncludable,
  ResponseInputContent,
  ResponseInputItem,
  Tool,
} from "openai/resources/responses/responses.js";
import type { ReasoningEffort } from "openai/resources/shared.js";
import { type Content, mimeTypeOf, type Part } from "../../core/content.js";
import type { JsonObject } from "../../core/json.js";
import type { LlmRequest } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import { providerCallIds, sendableName } from "../reply/calls.js";
import type { Concessions } from "../request/concessions.js";
import { jsonText, replayFor, userText, withProviderOptions } from "../request/conversion.js";
import { CONTINUE, hasSubstance } from "../request/message-pairs.js";
import { dataUrl, isStrict } from "./schemas.js";

export function toResponsesRequest(
  { contents, tools, systemInstruction, config }: LlmRequest,
  origin: Origin,
  conceded: Concessions,
): ResponseCreateParamsBase {
  const ids = providerCallIds(contents, origin);
  const input: ResponseInputItem[] = [];
  for (const content of contents)
    input.push(...(content.role === "model" ? outputItems(content, origin, ids) : inputItems(content, ids)));
  const { responseSchema: schema, reasoningEffort } = config;
  const offered = tools.map(
    ({ name, description, parameters }): Tool => ({
      type: "function",
      name,
      description,
      parameters: { ...parameters },
      strict: isStrict(parameters),
    }),
  );
  const include: ResponseIncludable[] = conceded.has("noEncryptedReasoning") ? [] : ["reasoning.encrypted_content"];
  if (config.webSearch) offered.push({ type: "web_search" });
  if (config.webSearch && include.length > 0) include.push("web_search_call.action.sources");
  const request = compact<ResponseCreateParamsBase>({
    model: origin.model,
    instructions: systemInstruction || undefined,
    input,
    tools: offered.length > 0 ? offered : undefined,
    text: schema && {
      format: { type: "json_schema", name: "output", schema: { ...schema }, strict: isStrict(schema) },
    },
    temperature: config.temperature,
    top_p: config.topP,
    max_output_tokens: config.maxOutputTokens,
    reasoning: reasoningEffort === undefined ? undefined : { effort: reasoningEffort as ReasoningEffort },
    // The history is ours, so nothing is stored there, and the reasoning comes back to be replayed.
    store: false,
    include: include.length > 0 ? include : undefined,
  });
  return { ...withProviderOptions(request, config.providerOptions), stream: !conceded.has("noStream") };
}

function inputItems({ role, parts }: Content, ids: ReadonlyMap<string, string>): ResponseInputItem[] {
  const items: ResponseInputItem[] = [];
  const said: ResponseInputContent[] = [];
  for (const part of parts) {
    const result = role === "tool" && part.functionResponse;
    if (result)
      items.push({
        type: "function_call_output",
        call_id: ids.get(result.id) ?? result.id,
        output: jsonText(result.response),
      });
    else if (hasSubstance(part)) said.push(inputContent(part));
  }
  if (items.length + said.length === 0) said.push(inputContent(CONTINUE));
  return said.length > 0 ? [...items, { role: "user", content: said }] : items;
}

function inputContent(part: Part): ResponseInputContent {
  const text = userText(part);
  if (text !== undefined) return { type: "input_text", text };
  const { inlineData, fileData } = part;
  const url = inlineData ? dataUrl(inlineData) : (fileData?.fileUri ?? "");
  if (mimeTypeOf(part) !== "application/pdf") return { type: "input_image", image_url: url, detail: "auto" };
  return inlineData
    ? { type: "input_file", filename: "document.pdf", file_data: url }
    : { type: "input_file", file_url: url };
}

/** The API refuses reasoning without the item that followed it, so reasoning is sent only together with that item. */
function outputItems({ parts }: Content, origin: Origin, ids: ReadonlyMap<string, string>): ResponseInputItem[] {
  const items: object[] = [];
  let reasoning: JsonObject[] = [];
  for (const part of parts) {
    const own = replayFor(part, origin);
    if (own?.type === "reasoning") {
      if (own.encrypted_content) reasoning.push(own);
      continue;
    }
    const item = outputItem(part, own, ids);
    if (item && own) items.push(...reasoning);
    if (item) items.push(item);
    reasoning = [];
  }
  return items as ResponseInputItem[];
}

function outputItem(
  { functionCall: call, text, thought }: Part,
  own: JsonObject | undefined,
  ids: ReadonlyMap<string, string>,
): object | undefined {
  if (call)
    return {
      ...own,
      type: "function_call",
      call_id: ids.get(call.id) ?? call.id,
      name: sendableName(call.name),
      arguments: jsonText(call.args),
    };
  // Commentary is marked as thought, and is still a message of the model's own.
  if (own?.type === "message")
    return {
      ...own,
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: text ?? "", annotations: [], logprobs: [] }],
    };
  if (own && thought) return own;
  return text?.trim() && !thought ? { role: "assistant", content: text } : undefined;
}

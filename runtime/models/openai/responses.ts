import type {
  Response,
  ResponseCreateParamsBase,
  ResponseInputContent,
  ResponseInputItem,
  ResponseOutputItem,
} from "openai/resources/responses/responses.js";
import type { ReasoningEffort } from "openai/resources/shared.js";
import type { Content, Part } from "../../core/content.js";
import type { JsonObject } from "../../core/json.js";
import type { LlmRequest, LlmResponse, ModelPart, Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../caller.js";
import {
  parsedCall,
  providerCallIds,
  refuseSettings,
  replayFor,
  unsupportedMedia,
  userText,
  withProviderOptions,
} from "../conversion.js";
import { dataUrl, isStrict } from "./schemas.js";

const API = "OpenAI's Responses API";

export function toResponsesRequest(
  { contents, tools, systemInstruction, config }: LlmRequest,
  origin: Origin,
): ResponseCreateParamsBase {
  refuseSettings(API, config, ["stop", "seed"]);
  const ids = providerCallIds(contents, origin);
  const { responseSchema: schema, reasoningEffort } = config;
  const request = compact<ResponseCreateParamsBase>({
    model: origin.model,
    instructions: systemInstruction || undefined,
    input: contents.flatMap((content) =>
      content.role === "model" ? outputItems(content, origin, ids) : inputItems(content, ids),
    ),
    tools:
      tools.length === 0
        ? undefined
        : tools.map(({ name, description, parameters }) => ({
            type: "function",
            name,
            description,
            parameters: { ...parameters },
            strict: isStrict(parameters),
          })),
    text: schema && {
      format: { type: "json_schema", name: "output", schema: { ...schema }, strict: isStrict(schema) },
    },
    temperature: config.temperature,
    top_p: config.topP,
    max_output_tokens: config.maxOutputTokens,
    reasoning: reasoningEffort === undefined ? undefined : { effort: reasoningEffort as ReasoningEffort },
    // The history is ours, so nothing is stored there, and the reasoning comes back to be replayed.
    store: false,
    include: ["reasoning.encrypted_content"],
  });
  return withProviderOptions(request, config.providerOptions);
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
        output: JSON.stringify(result.response),
      });
    else said.push(inputContent(part));
  }
  return said.length > 0 ? [...items, { role: "user", content: said }] : items;
}

function inputContent(part: Part): ResponseInputContent {
  const text = userText(part);
  if (text !== undefined) return { type: "input_text", text };
  const { inlineData, fileData } = part;
  const { mimeType = "" } = inlineData ?? fileData ?? {};
  const url = inlineData ? dataUrl(inlineData) : (fileData?.fileUri ?? "");
  if (inlineData || /^https?:/.test(url)) {
    if (mimeType.startsWith("image/")) return { type: "input_image", image_url: url, detail: "auto" };
    if (mimeType === "application/pdf")
      return inlineData
        ? { type: "input_file", filename: "document.pdf", file_data: url }
        : { type: "input_file", file_url: url };
  }
  throw unsupportedMedia(API, part);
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
      name: call.name,
      arguments: JSON.stringify(call.args),
    };
  // Commentary is marked as thought, and is still a message of the model's own.
  if (own?.type === "message")
    return {
      ...own,
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: text ?? "", annotations: [], logprobs: [] }],
    };
  return text && !thought ? { role: "assistant", content: text } : undefined;
}

/** `output` is given apart, since a stream's items are whole only in their own `done` events. */
export function fromResponse(
  { status, incomplete_details, usage }: Response,
  output: readonly ResponseOutputItem[],
  origin: Origin,
): LlmResponse {
  const refusal = output
    .flatMap((item) => (item.type === "message" ? item.content : []))
    .find((piece) => piece.type === "refusal");
  const reason: string = incomplete_details?.reason ?? status ?? "completed";
  const stopped =
    reason === "max_output_tokens"
      ? "MAX_TOKENS"
      : reason === "content_filter" || refusal
        ? "SAFETY"
        : reason === "completed"
          ? "STOP"
          : "OTHER";
  return compact<LlmResponse>({
    content: { role: "model", parts: output.flatMap((item) => partsOf(item, origin)) },
    finishReason: stopped,
    finishMessage: refusal ? `it refused: ${refusal.refusal}` : stopped === "STOP" ? undefined : reason,
    usage: usage
      ? compact<Usage>({
          promptTokenCount: usage.input_tokens,
          candidatesTokenCount: usage.output_tokens - (usage.output_tokens_details?.reasoning_tokens ?? 0),
          thoughtsTokenCount: usage.output_tokens_details?.reasoning_tokens || undefined,
          cachedContentTokenCount: usage.input_tokens_details?.cached_tokens || undefined,
          totalTokenCount: usage.total_tokens,
        })
      : undefined,
    turnComplete: true,
  });
}

function partsOf(item: ResponseOutputItem, origin: Origin): ModelPart[] {
  const replay = (data: object): Pick<ModelPart, "replay"> => ({
    replay: { ...origin, data: JSON.parse(JSON.stringify({ type: item.type, id: item.id, ...data })) },
  });
  switch (item.type) {
    case "reasoning": {
      const { summary = [], encrypted_content } = item;
      return [
        {
          text: summary.map(({ text }) => text).join("\n\n"),
          thought: true,
          ...replay({ summary, encrypted_content }),
        },
      ];
    }
    case "message": {
      const text = item.content.map((piece) => (piece.type === "output_text" ? piece.text : "")).join("");
      return [
        { text, ...(item.phase === "commentary" && { thought: true }), ...replay({ phase: item.phase ?? undefined }) },
      ];
    }
    case "function_call":
      return [{ functionCall: parsedCall(item.call_id, item.name, item.arguments ?? ""), ...replay({}) }];
    default:
      return [];
  }
}

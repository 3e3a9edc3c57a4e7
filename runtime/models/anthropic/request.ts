import { createHash } from "node:crypto";
import type {
  ContentBlockParam,
  MessageCreateParamsBase,
  MessageParam,
  OutputConfig,
  Tool,
  ToolUnion,
} from "@anthropic-ai/sdk/resources/messages/messages";
import { type FunctionResponse, mimeTypeOf, type Part } from "../../core/content.js";
import type { LlmRequest } from "../../core/llm.js";
import type { AnthropicSdk } from "../../machine/optional-peer.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import { providerCallIds, sendableName } from "../reply/calls.js";
import type { Concessions } from "../request/concessions.js";
import { jsonText, replayFor, userText, withProviderOptions } from "../request/conversion.js";
import { isFailure, messagePairsOf } from "../request/message-pairs.js";
import { inputSchema } from "./schemas.js";
import { SEARCH_TOOL, SearchReplay, searchIdOf } from "./search.js";

/** The API demands a cap. This one leaves room for thinking. */
const DEFAULT_MAX_TOKENS = 32_000;

export interface MessagesRequest {
  readonly body: MessageCreateParamsBase;
  /** A digest of all that comes before the reply. The API takes a thinking block back only after that same prefix. */
  readonly prefix: string;
}

export function toMessagesRequest(
  request: LlmRequest,
  origin: Origin,
  conceded: Concessions,
  sdk: AnthropicSdk,
): MessagesRequest {
  const head = withProviderOptions(headOf(request, origin, conceded, sdk), request.config.providerOptions);
  const ids = providerCallIds(request.contents, origin);
  const hash = createHash("sha256").update(JSON.stringify([head.model, head.system, head.tools]));
  const messages: MessageParam[] = [];
  const add = (role: "user" | "assistant", content: ContentBlockParam[]): void => {
    messages.push({ role, content });
    hash.update(JSON.stringify(content));
  };
  let prefix = "";
  const pairs = messagePairsOf(request.contents);
  const searches = request.config.webSearch ? new SearchReplay(pairs, origin) : undefined;
  for (const { results, said, reply } of pairs) {
    add("user", [...results.map((result) => resultBlock(result, ids)), ...said.map(inputBlock)]);
    prefix = hash.copy().digest("base64url");
    const blocks = reply.flatMap((part) => searches?.blocksOf(part) ?? replyBlock(part, origin, ids, prefix) ?? []);
    if (blocks.length > 0) add("assistant", blocks.some(searchIdOf) ? withCallsLast(blocks) : blocks);
  }
  return { body: { messages, ...withCachedSystem(head), stream: !conceded.has("noStream") }, prefix };
}

/** The API takes a call that a search's result follows for one that got no result of its own. */
function withCallsLast(blocks: readonly ContentBlockParam[]): ContentBlockParam[] {
  const end = blocks.findLastIndex(({ type }) => type === "web_search_tool_result") + 1;
  const searching = blocks.slice(0, end).sort((a, b) => Number(a.type === "tool_use") - Number(b.type === "tool_use"));
  return [...searching, ...blocks.slice(end)];
}

type Head = Omit<MessageCreateParamsBase, "messages">;

/** The request's own mark caches the conversation. A second one lets every session share the tools and the instruction. */
function withCachedSystem(head: Head): Head {
  const { system, cache_control } = head;
  return cache_control && typeof system === "string"
    ? { ...head, system: [{ type: "text", text: system, cache_control }] }
    : head;
}

function headOf(
  { tools, systemInstruction, config }: LlmRequest,
  { model }: Origin,
  conceded: Concessions,
  sdk: AnthropicSdk,
): Head {
  const { responseSchema: schema, reasoningEffort } = config;
  const output = compact<OutputConfig>({
    effort: (reasoningEffort === "none" || reasoningEffort === "minimal"
      ? "low"
      : reasoningEffort) as OutputConfig["effort"],
    // The SDK moves the keywords that the API refuses into descriptions.
    format: schema && { type: "json_schema", schema: sdk.transformJSONSchema(schema) },
  });
  const offered = tools.map(
    ({ name, description, parameters }): ToolUnion => ({
      name,
      description,
      input_schema: inputSchema(parameters) as Tool.InputSchema,
    }),
  );
  if (config.webSearch) offered.push(SEARCH_TOOL);
  return compact<Head>({
    model,
    max_tokens: config.maxOutputTokens ?? DEFAULT_MAX_TOKENS,
    system: systemInstruction.trim() ? systemInstruction : undefined,
    tools: offered.length > 0 ? offered : undefined,
    stop_sequences: config.stop && [...config.stop],
    cache_control: conceded.has("noCaching") ? undefined : { type: "ephemeral" },
    output_config: Object.keys(output).length > 0 ? output : undefined,
  });
}

function resultBlock(result: FunctionResponse, ids: ReadonlyMap<string, string>): ContentBlockParam {
  return {
    type: "tool_result",
    tool_use_id: ids.get(result.id) ?? result.id,
    content: jsonText(result.response),
    is_error: isFailure(result),
  };
}

function inputBlock(part: Part): ContentBlockParam {
  const { inlineData, fileData } = part;
  const source = inlineData
    ? { type: "base64", media_type: inlineData.mimeType, data: inlineData.data }
    : fileData && { type: "url", url: fileData.fileUri };
  if (!source) return { type: "text", text: userText(part) ?? "" };
  return { type: mimeTypeOf(part) === "application/pdf" ? "document" : "image", source } as ContentBlockParam;
}

function replyBlock(
  part: Part,
  origin: Origin,
  ids: ReadonlyMap<string, string>,
  prefix: string,
): ContentBlockParam | undefined {
  const { functionCall: call, text, thought } = part;
  if (call)
    return { type: "tool_use", id: ids.get(call.id) ?? call.id, name: sendableName(call.name), input: call.args };
  if (thought) {
    const own = replayFor(part, origin);
    return own?.prefix === prefix ? (own.block as unknown as ContentBlockParam) : undefined;
  }
  // The assistant's turn holds no media, and no blank text.
  const mimeType = mimeTypeOf(part);
  if (mimeType) return { type: "text", text: `(a file of type ${mimeType})` };
  return text?.trim() ? { type: "text", text } : undefined;
}

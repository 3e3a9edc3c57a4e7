import { type Content, type FunctionResponse, mimeTypeOf, type Part } from "../../core/content.js";
import type { JsonObject } from "../../core/json.js";
import type { LlmRequest } from "../../core/llm.js";
import { wellFormed } from "../../values/model-json.js";
import type { Origin } from "../adapter.js";
import { providerCallIds, sendableName, shortCallId } from "../reply/calls.js";
import type { Concessions } from "../request/concessions.js";
import { jsonText, replayFor, userText } from "../request/conversion.js";
import { BRIDGE, isFailure, messagePairsOf } from "../request/message-pairs.js";
import type { FileData, Message, PromptPart } from "./specification.js";

export interface Recipient {
  readonly origin: Origin;
  /** Whether a file's data is tagged, as it is from version 4 on. */
  readonly tagsFiles: boolean;
}

type CallIds = ReadonlyMap<string, string>;

/** The history in the strictest order that a provider demands, since any of them may be behind the model. */
export function promptOf(request: LlmRequest, recipient: Recipient, conceded: Concessions): Message[] {
  const contents = request.tools.length > 0 ? request.contents : request.contents.map(withCallsRetold);
  const ids = providerCallIds(contents, recipient.origin, shortCallId);
  const pairs = messagePairsOf(contents);
  const messages: Message[] = [];
  const instruction = request.systemInstruction;
  if (instruction.trim()) {
    if (conceded.has("noSystemRole")) pairs[0]?.said.unshift({ text: instruction });
    else messages.push({ role: "system", content: mended(instruction) });
  }
  const add = (role: "user" | "assistant" | "tool", content: PromptPart[]): void => {
    if (content.length > 0) messages.push({ role, content });
  };
  for (const { results, said, reply } of pairs) {
    const resultParts = results.map((result) => resultPart(result, ids));
    const saidParts = said.map((part) => filePart(part, recipient) ?? textPart(userText(part) ?? ""));
    const replyParts = reply.flatMap((part) => replyPart(part, recipient, ids) ?? []);
    add("tool", resultParts);
    // Many providers turn a file in a result into text, so what a tool attached follows as the user's.
    if (results.length > 0 && said.length > 0) add("assistant", [textPart(BRIDGE)]);
    add("user", saidParts);
    add("assistant", replyParts);
  }
  return messages;
}

/** Bedrock takes no call or result in a request that offers no tool, and its package would leave them out. */
function withCallsRetold(content: Content): Content {
  if (content.role === "tool") return { role: "user", parts: content.parts };
  if (!content.parts.some(({ functionCall }) => functionCall)) return content;
  const parts = content.parts.flatMap(({ replay: _, functionCall: call, ...part }) =>
    call ? { text: `(I called ${call.name} with ${jsonText(call.args)})` } : part,
  );
  return { role: content.role, parts };
}

function resultPart(result: FunctionResponse, ids: CallIds): PromptPart {
  return {
    type: "tool-result",
    toolCallId: ids.get(result.id) ?? result.id,
    toolName: sendableName(result.name),
    output: { type: isFailure(result) ? "error-json" : "json", value: mended(result.response) },
  };
}

/** Reasoning, files and metadata go back only to the model that made them. */
function replyPart(part: Part, recipient: Recipient, ids: CallIds): PromptPart | undefined {
  const { functionCall: call, text = "", thought } = part;
  const own = replayFor(part, recipient.origin);
  const options = own?.metadata ? { providerOptions: own.metadata as JsonObject } : undefined;
  if (own?.block) return { ...(own.block as PromptPart), ...options };
  if (call) {
    const toolCallId = ids.get(call.id) ?? call.id;
    return { type: "tool-call", toolCallId, toolName: sendableName(call.name), input: mended(call.args), ...options };
  }
  const file = own && filePart(part, recipient);
  if (file) return { ...file, ...options };
  if (thought) return own && { type: "reasoning", text: mended(text), ...options };
  const mimeType = mimeTypeOf(part);
  if (mimeType) return textPart(`(a file of type ${mimeType})`);
  return text.trim() || options ? { ...textPart(text), ...options } : undefined;
}

function textPart(text: string): PromptPart {
  return { type: "text", text: mended(text) };
}

function filePart({ inlineData, fileData, thought }: Part, { tagsFiles }: Recipient): PromptPart | undefined {
  const withData = (mediaType: string, plain: FileData, tagged: FileData): PromptPart => ({
    type: thought ? "reasoning-file" : "file",
    mediaType,
    data: tagsFiles ? tagged : plain,
  });
  if (inlineData) return withData(inlineData.mimeType, inlineData.data, { type: "data", data: inlineData.data });
  if (!fileData) return undefined;
  const url = new URL(fileData.fileUri);
  return withData(fileData.mimeType, url, { type: "url", url, originalUrl: fileData.fileUri });
}

/** The value without lone surrogates, which every API refuses. */
function mended<Value extends string | JsonObject>(value: Value): Value {
  const json = JSON.stringify(value);
  const whole = wellFormed(json);
  return whole === json ? value : JSON.parse(whole);
}

import type { Content, Part } from "../../core/content.js";
import type { LlmRequest } from "../../core/llm.js";
import type { Message } from "../../session/history/compaction.js";
import { isRecord } from "../../values/json.js";
import { artifactText } from "../../values/media.js";

// A weight is an estimate of the room that something takes in a model's context, in bytes of prose.

/** About right for English prose. A provider's own count corrects it wherever there is one. */
export const BYTES_PER_TOKEN = 4;

/** What a chat template puts around a message or a call. */
const FRAME_WEIGHT = 12 * BYTES_PER_TOKEN;
/** Providers scale an image down, so that it takes some 1,500 tokens at most, whatever its size. */
const IMAGE_WEIGHT = 1500 * BYTES_PER_TOKEN;
/** A document or a recording takes far fewer tokens than its bytes would as text. */
const FILE_BYTES_PER_WEIGHT = 32;

/** A history is weighed before each call of a model with a known context, and most of it is as before. */
const weights = new WeakMap<Content, number>();

export function weightOf(messages: readonly Pick<Message, "content">[]): number {
  let total = 0;
  for (const { content } of messages) {
    const weight = weights.get(content) ?? content.parts.reduce((sum, part) => sum + weightOfPart(part), 0);
    weights.set(content, weight);
    total += weight;
  }
  return total;
}

export function weightOfRequest({ contents, ...head }: LlmRequest): number {
  return weightOfText(JSON.stringify(head)) + weightOf(contents.map((content) => ({ content })));
}

/** Many models take a token for each digit or ideograph, and one for about every two other signs. */
export function weightOfText(text: string): number {
  let weight = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const isProse = code === 32 || (code >= 97 && code <= 122) || (code >= 65 && code <= 90);
    if (isProse) weight += 1;
    else weight += (code >= 48 && code <= 57) || code >= 0x2e80 ? BYTES_PER_TOKEN : BYTES_PER_TOKEN / 2;
  }
  return weight;
}

function weightOfPart(part: Part): number {
  const { inlineData, fileData, functionCall: call, functionResponse: result } = part;
  if (call) return weightOfText(call.name + JSON.stringify(call.args)) + FRAME_WEIGHT;
  if (result) return weightOfText(JSON.stringify(result.response)) + FRAME_WEIGHT;
  if (fileData || inlineData?.mimeType.startsWith("image/")) return IMAGE_WEIGHT;
  // The pages that Anthropic's search has found go back to it in a block of their own, encrypted and as base64.
  const block = part.replay?.data.block;
  if (isRecord(block) && block.content) return (JSON.stringify(block.content).length * 3) / 4;
  const text = artifactText(part);
  if (text !== undefined || !inlineData) return weightOfText(text ?? "") + FRAME_WEIGHT;
  return Math.max(IMAGE_WEIGHT, Buffer.byteLength(inlineData.data, "base64") / FILE_BYTES_PER_WEIGHT);
}

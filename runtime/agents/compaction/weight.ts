import type { Content, Part } from "../../core/content.js";
import type { Message } from "../../session/compaction.js";
import { jsonBytes } from "../../session/shorten.js";
import { isTextType } from "../../values/media.js";

// A weight is an estimate of the room that something takes in a model's context, in bytes of text.

/** About right for English prose and for code. A provider's own count replaces it wherever there is one. */
export const BYTES_PER_TOKEN = 4;

/** Providers scale an image down, so that it takes some 1,500 tokens at most, whatever its size. */
const IMAGE_WEIGHT = 1500 * BYTES_PER_TOKEN;
/** A document or a recording takes far fewer tokens than its bytes would as text. */
const FILE_BYTES_PER_WEIGHT = 32;

/** A history is weighed before each call of a model with a known context, and most of it is as before. */
const weights = new WeakMap<Content, number>();

export function weightOf(messages: readonly Message[]): number {
  let total = 0;
  for (const { content } of messages) {
    const weight = weights.get(content) ?? content.parts.reduce((sum, part) => sum + weightOfPart(part), 0);
    weights.set(content, weight);
    total += weight;
  }
  return total;
}

function weightOfPart({ inlineData, fileData, replay: _, ...rest }: Part): number {
  if (!inlineData) return fileData ? IMAGE_WEIGHT : jsonBytes(rest);
  const bytes = Buffer.byteLength(inlineData.data, "base64");
  if (isTextType(inlineData.mimeType)) return bytes;
  return inlineData.mimeType.startsWith("image/")
    ? IMAGE_WEIGHT
    : Math.max(IMAGE_WEIGHT, bytes / FILE_BYTES_PER_WEIGHT);
}

import type { ToolContext } from "../../core/context.js";
import type { Json, JsonObject } from "../../core/json.js";
import { isRecord, jsonEquals } from "../../values/json.js";
import { artifactText } from "../../values/media.js";
import { parseExactJson } from "../../values/model-json.js";
import type { CallOutcome } from "./server.js";

type Attach = ToolContext["attach"];

/** What the model reads: the structured content, and as `text` whatever the blocks add to it. */
export function resultOf(outcome: CallOutcome, attach: Attach): Json {
  const { data, blocks } = distinctParts(outcome);
  const text = blocks.map((block) => textOfBlock(block, attach)).join("\n");
  if (data === undefined) return text;
  if (text === "") return data;
  return isRecord(data) && !("text" in data) ? { ...data, text } : { structuredContent: data, text };
}

export function failureOf(outcome: CallOutcome): string {
  const { data, blocks } = distinctParts(outcome);
  const lines = [...blocks.map((block) => textOfBlock(block)), JSON.stringify(data)];
  return lines.filter(Boolean).join("\n") || "the tool failed and gave no reason";
}

/** Servers repeat their structured content in their blocks. Many wrap it in an object with one key, such as `result`. */
function distinctParts({ content, toolResult, structuredContent: data = toolResult }: CallOutcome): {
  data?: Json;
  blocks: Json[];
} {
  const blocks = [content ?? []].flat();
  if (data === undefined) return { blocks };
  const values = isRecord(data) ? Object.values(data) : [];
  const inner = values.length === 1 ? values[0] : data;
  if (blocks.length > 0 && (data === null || jsonEquals(inner, blocks))) return { blocks };
  const isItemised = Array.isArray(inner) && inner.length === blocks.length;
  if (isItemised && blocks.every((block, index) => repeats(block, inner[index]))) return { data, blocks: [] };
  return { data, blocks: blocks.filter((block) => !repeats(block, data) && !repeats(block, inner)) };
}

function repeats(block: Json, value: Json | undefined): boolean {
  if (!isRecord(block) || typeof block.text !== "string") return false;
  try {
    return block.text === value || jsonEquals(parseExactJson(block.text), value);
  } catch {
    return false;
  }
}

/** Images are attached. Other bytes, which not every provider takes, are only named. */
function textOfBlock(block: Json, attach?: Attach): string {
  if (!isRecord(block)) return typeof block === "string" ? block : JSON.stringify(block);
  if (block.type === "resource_link") return `[link: ${labelOf(block)}]`;
  const body = isRecord(block.resource) ? block.resource : block;
  if (typeof body.text === "string") return body === block ? body.text : `[resource: ${labelOf(body)}]\n${body.text}`;
  const data = body.data ?? body.blob;
  if (typeof data !== "string") return JSON.stringify(block);
  const part = { inlineData: { mimeType: String(body.mimeType), data } };
  const text = artifactText(part);
  if (text !== undefined) return `[resource: ${labelOf(body)}]\n${text}`;
  try {
    if (attach && /^image\/(png|jpeg|gif|webp)$/.test(part.inlineData.mimeType)) {
      attach(part);
      return `[attached: ${labelOf(body)}]`;
    }
  } catch {
    // The tool has run, so an image that cannot be attached must not turn its result into a failure.
  }
  return `[not shown: ${labelOf(body)}]`;
}

function labelOf({ name, title, uri, mimeType, size, description }: JsonObject): string {
  const label = [name, title !== name && title, uri, mimeType, size && `${size} bytes`].filter(Boolean).join(" ");
  return description ? `${label}: ${description}` : label;
}

import type { ToolContext } from "../../core/context.js";
import type { Json, JsonObject } from "../../core/json.js";
import { isRecord } from "../../values/json.js";
import type { CallOutcome } from "./server.js";

/** What the model reads. Images are attached; other bytes, which not every provider takes, are only named. */
export function resultOf({ content, structuredContent }: CallOutcome, ctx: ToolContext): Json {
  for (const block of content) {
    const { mimeType, data, blob } = bodyOf(block);
    const bytes = data ?? blob;
    if (isImage(mimeType) && typeof bytes === "string") ctx.attach({ inlineData: { mimeType, data: bytes } });
  }
  return structuredContent ?? textOfBlocks(content);
}

export function failureOf({ content, structuredContent }: CallOutcome): string {
  return textOfBlocks(content) || JSON.stringify(structuredContent) || "the tool failed and gave no reason";
}

function textOfBlocks(blocks: readonly JsonObject[]): string {
  return blocks
    .map((block) => {
      const { text, mimeType, uri, name } = bodyOf(block);
      if (typeof text === "string") return text;
      const label = [name, uri, mimeType].filter(Boolean).join(" ");
      if (block.type === "resource_link") return `[link: ${label}]`;
      return `[${isImage(mimeType) ? "attached" : "not shown"}: ${label}]`;
    })
    .join("\n");
}

function bodyOf(block: JsonObject): JsonObject {
  return isRecord(block.resource) ? block.resource : block;
}

function isImage(mimeType: Json | undefined): mimeType is string {
  return typeof mimeType === "string" && /^image\/(png|jpeg|gif|webp)$/.test(mimeType);
}

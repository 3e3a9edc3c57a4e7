import type { JsonObject } from "../../core/json.js";
import type { ModelPart } from "../../core/llm.js";
import type { Origin } from "../adapter.js";
import { RequestFailure } from "../failures/failure.js";
import { parsedArguments, parsedCall } from "../reply/calls.js";
import type { ContentPart, FileData, PromptPart } from "./specification.js";

/** A part of a reply as it is stored. Its `replay` holds the provider's metadata, and marks it as this model's own. */
export function storedPart(part: ContentPart, origin: Origin): ModelPart | undefined {
  // Metadata may hold `undefined`, which no store keeps.
  const metadata = part.providerMetadata && { metadata: JSON.parse(JSON.stringify(part.providerMetadata)) };
  const replay = { ...origin, data: { ...metadata } };
  /** What only the provider can read, such as the work of its own tools, is kept as it will be sent back. */
  const opaque = (block: PromptPart): ModelPart => ({
    text: "",
    thought: true,
    replay: { ...origin, data: { ...metadata, block: block as JsonObject } },
  });
  switch (part.type) {
    case "text":
      return metadata ? { text: part.text, replay } : part.text ? { text: part.text } : undefined;
    case "reasoning":
      return metadata || part.text ? { text: part.text, thought: true, replay } : undefined;
    case "file":
      return { ...fileOf(part.mediaType, part.data), replay };
    case "reasoning-file":
      return { ...fileOf(part.mediaType, part.data), thought: true, replay };
    case "tool-call": {
      const { type, toolCallId, toolName, input, providerExecuted } = part;
      return providerExecuted
        ? opaque({ type, toolCallId, toolName, input: parsedArguments(input) ?? {}, providerExecuted })
        : { functionCall: parsedCall(toolCallId, toolName, input), replay };
    }
    case "tool-result": {
      const { type, toolCallId, toolName, result: value, isError, preliminary } = part;
      const output = { type: isError ? "error-json" : "json", value } as const;
      return preliminary ? undefined : opaque({ type, toolCallId, toolName, output });
    }
    case "custom":
      return opaque({ type: part.type, kind: part.kind });
    case "tool-approval-request":
      throw new RequestFailure({ kind: "final", message: "a tool of the provider's own needs an approval" });
    default:
      return undefined;
  }
}

function fileOf(mimeType: string, data: FileData): ModelPart {
  if (typeof data === "string") return { inlineData: { mimeType, data } };
  if (data instanceof Uint8Array) return fileOf(mimeType, Buffer.from(data).toString("base64"));
  if (data instanceof URL) return { fileData: { mimeType, fileUri: data.href } };
  return fileOf(mimeType, data.type === "url" ? data.url : data.data);
}

import type { Content, FunctionCall, Part } from "../core/content.js";
import { AdkError } from "../core/error.js";
import type { JsonObject } from "../core/json.js";
import type { LlmResponse, ModelPart, ModelSettings } from "../core/llm.js";
import { isRecord } from "../values/json.js";
import { artifactText } from "../values/media.js";
import type { Origin } from "./caller.js";
import { UnsupportedMedia } from "./earlier-media.js";

// What every provider's converter needs.

/** The part's replay data, if this provider made it. */
export function replayFor({ replay }: Part, { source }: Origin): JsonObject | undefined {
  return replay?.source === source ? replay.data : undefined;
}

/** The provider's own id for each call that it made. One that it used twice is left out, since it pairs nothing. */
export function providerCallIds(contents: readonly Content[], origin: Origin): Map<string, string> {
  const ids = new Map<string, string>();
  const used = new Set<string>();
  for (const { parts } of contents) {
    for (const part of parts) {
      const { functionCall, providerCallId } = part;
      if (!functionCall || !providerCallId || used.has(providerCallId) || !replayFor(part, origin)) continue;
      ids.set(functionCall.id, providerCallId);
      used.add(providerCallId);
    }
  }
  return ids;
}

/** A part of a user's message as text, where it can be: text, a text file, or a long-running call's final result. */
export function userText(part: Part): string | undefined {
  const result = part.functionResponse;
  return result
    ? `The final result of the earlier call of ${result.name}: ${JSON.stringify(result.response)}`
    : artifactText(part);
}

/** A call whose arguments came as JSON text. Empty text means no arguments. */
export function parsedCall(id: string | undefined, name: string, text: string): NonNullable<ModelPart["functionCall"]> {
  const call = id ? { id, name } : { name };
  try {
    const args: unknown = JSON.parse(text.trim() || "{}") ?? {};
    if (isRecord(args)) return { ...call, args: args as FunctionCall["args"] };
  } catch {
    // The model is told, and can try again.
  }
  return { ...call, malformedArgs: text };
}

export function textPiece(text: string, thought = false): LlmResponse {
  return { content: { role: "model", parts: [thought ? { text, thought } : { text }] }, partial: true };
}

export function unsupportedMedia(api: string, part: Part): AdkError {
  const { mimeType } = part.inlineData ?? part.fileData ?? {};
  const message = `${api} does not take ${mimeType} ${part.fileData ? "by its address" : "data"}`;
  return new AdkError("model", message, { cause: new UnsupportedMedia(part) });
}

/** A setting that an API lacks is an error, since leaving it out would change the result in silence. */
export function refuseSettings(api: string, settings: ModelSettings, lacking: readonly (keyof ModelSettings)[]): void {
  const used = lacking
    .filter((key) => settings[key] !== undefined)
    .map((key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
  if (used.length > 0)
    throw new AdkError("config", `${api} has no setting ${used.join(" or ")}; remove it from the agent's settings`);
}

/** The request with `provider_options` laid over it. Maps merge, so that one nested option does not drop the others. */
export function withProviderOptions<T extends object>(request: T, options: JsonObject | undefined): T {
  const laid = Object.entries(options ?? {}).map(([key, value]) => {
    const own: unknown = Object.hasOwn(request, key) ? Reflect.get(request, key) : undefined;
    return [key, isRecord(own) && isRecord(value) ? withProviderOptions(own, value) : value];
  });
  return { ...request, ...Object.fromEntries(laid) };
}

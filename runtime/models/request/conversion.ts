import type { Part } from "../../core/content.js";
import type { JsonObject } from "../../core/json.js";
import type { LlmResponse, WebSource } from "../../core/llm.js";
import { isRecord } from "../../values/json.js";
import { wellFormed } from "../../values/model-json.js";
import type { Origin } from "../adapter.js";

// What every provider's converter needs.

/** The lists to which `provider_options` adds, since the agent cannot work without its own items. */
const EXTENDED_LISTS: ReadonlySet<string> = new Set(["tools", "include"]);

/** A page as a provider reports it. */
export interface Page {
  readonly url?: string | null | undefined;
  readonly title?: string | null | undefined;
}

/** The part's replay data, if this provider made it. */
export function replayFor({ replay }: Part, { source }: Origin): JsonObject | undefined {
  return replay?.source === source ? replay.data : undefined;
}

/** A part of a user's message as text, where it is text or a long-running call's final result. */
export function userText({ text, functionResponse: result }: Part): string | undefined {
  return result ? `The final result of the earlier call of ${result.name}: ${jsonText(result.response)}` : text;
}

/** JSON that travels inside a string of the request, where a server may parse it again. */
export function jsonText(value: JsonObject): string {
  return wellFormed(JSON.stringify(value));
}

export function textPiece(text: string, thought = false): LlmResponse {
  return { content: { role: "model", parts: [thought ? { text, thought } : { text }] }, partial: true };
}

/** The pages that a reply cites or, if it cites none, those that its search found. Each is on the web, and listed once. */
export function sourcesOf(cited: readonly Page[], found: readonly Page[] = []): WebSource[] | undefined {
  const sources = new Map<string, WebSource>();
  for (const { url, title } of cited.length > 0 ? cited : found)
    if (url && /^https?:\/\//i.test(url) && !sources.has(url)) sources.set(url, title ? { url, title } : { url });
  return sources.size > 0 ? [...sources.values()] : undefined;
}

/**
 * The request with `provider_options` laid over it. Maps merge, so that one nested option does not drop the others,
 * and `null` removes a field of ours.
 */
export function withProviderOptions<T extends object>(request: T, options: JsonObject | undefined): T {
  const fields = new Map<string, unknown>(Object.entries(request));
  for (const [key, value] of Object.entries(options ?? {})) {
    const own = fields.get(key);
    if (value === null && own !== undefined) fields.delete(key);
    else if (isRecord(own) && isRecord(value)) fields.set(key, withProviderOptions(own, value));
    else if (EXTENDED_LISTS.has(key) && Array.isArray(own) && Array.isArray(value))
      fields.set(key, [...new Set([...own, ...value])]);
    else fields.set(key, value);
  }
  return Object.fromEntries(fields) as T;
}

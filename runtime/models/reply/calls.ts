import type { Content } from "../../core/content.js";
import type { JsonObject } from "../../core/json.js";
import type { LlmResponse, ModelPart } from "../../core/llm.js";
import type { ToolDeclaration } from "../../core/tool.js";
import { isRecord } from "../../values/json.js";
import { parseExactJson, unfenced, withEscapedBreaks } from "../../values/model-json.js";
import { toolNameProblem } from "../../values/names.js";
import type { Origin } from "../adapter.js";
import { replayFor } from "../request/conversion.js";

export type ModelCall = NonNullable<ModelPart["functionCall"]>;

/** Models put their training's namespace before a name, and a call's number or a stray token after it. */
const DECORATION = /^\s*((functions?|tools?|default_api)[.:/])?|(:\d+|<\|.*|\(\))?\s*$/gs;

/** A call whose arguments came as JSON text. If they are no object, the model is told and can try again. */
export function parsedCall(id: string | undefined, name: string, text: string): ModelCall {
  const args = parsedArguments(text);
  return { ...(id && { id }), name, ...(args ? { args } : { malformedArgs: text }) };
}

/** Blank text and `null` mean no arguments. The JSON may be fenced, or encoded twice. */
export function parsedArguments(text: string): JsonObject | undefined {
  try {
    const value = parseExactJson(withEscapedBreaks(unfenced(text)) || "{}") ?? {};
    if (typeof value === "string") return parsedArguments(value);
    return isRecord(value) ? (value as JsonObject) : undefined;
  } catch {
    return undefined;
  }
}

/** The reply with `change` made to each of its calls. */
export function withCalls(response: LlmResponse, change: (call: ModelCall) => ModelCall): LlmResponse {
  const { content } = response;
  if (!content) return response;
  const parts = content.parts.map((part) =>
    part.functionCall ? { ...part, functionCall: change(part.functionCall) } : part,
  );
  return { ...response, content: { ...content, parts } };
}

/** Reads a call of `functions.python` as one of `python`, where only that is offered. */
export function withOfferedNames(response: LlmResponse, tools: readonly ToolDeclaration[]): LlmResponse {
  const isOffered = (name: string): boolean => tools.some((tool) => tool.name === name);
  return withCalls(response, (call) => {
    const name = call.name.replace(DECORATION, "");
    return isOffered(call.name) || !isOffered(name) ? call : { ...call, name };
  });
}

/** A stored call's name as every API takes it. A model may have called anything. */
export function sendableName(name: string): string {
  if (toolNameProblem(name) === undefined) return name;
  return name
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![A-Za-z_])/, "_")
    .slice(0, 64);
}

/** Mistral's models take only ids of nine letters and digits. */
export function shortCallId(count: number): string {
  return `call${count.toString(36).padStart(5, "0")}`;
}

/**
 * The provider's own id for each call that it made. One that it used before is left out, since it pairs nothing.
 * With `invent`, every other call gets an id from that, which no later call changes.
 */
export function providerCallIds(
  contents: readonly Content[],
  origin: Origin,
  invent?: (count: number) => string,
): Map<string, string> {
  const ids = new Map<string, string>();
  const used = new Set<string>();
  let invented = 0;
  for (const { parts } of contents) {
    for (const part of parts) {
      if (!part.functionCall) continue;
      let id = (replayFor(part, origin) && part.providerCallId) || invent?.(invented++);
      while (id !== undefined && used.has(id)) id = invent?.(invented++);
      if (id === undefined) continue;
      ids.set(part.functionCall.id, id);
      used.add(id);
    }
  }
  return ids;
}

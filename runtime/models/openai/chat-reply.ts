import type { CompletionUsage } from "openai/resources/completions.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { FinishReason, LlmResponse, ModelPart, Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../caller.js";
import { parsedCall } from "../conversion.js";

/** A whole message or a piece of one, as the compatible servers really send it. */
export interface ChatDelta {
  readonly content?: string | null;
  readonly refusal?: string | null;
  readonly reasoning?: string | null;
  readonly reasoning_content?: string | null;
  readonly extra_content?: Json;
  readonly tool_calls?: readonly CallDelta[] | null;
}

interface CallDelta {
  readonly index?: number;
  readonly id?: string | null;
  readonly function?: { readonly name?: string | null; readonly arguments?: string | JsonObject | null };
  readonly extra_content?: Json;
}

interface Call {
  id: string;
  name: string;
  text: string;
  readonly kept: JsonObject;
}

const FINISH_REASONS: ReadonlyMap<string, FinishReason> = new Map([
  ["stop", "STOP"],
  ["tool_calls", "STOP"],
  ["function_call", "STOP"],
  ["length", "MAX_TOKENS"],
  ["content_filter", "SAFETY"],
]);

/** Gathers one reply. Its calls are known only at the end, and from what arrived, whatever the finish reason claims. */
export class ChatReply {
  finishReason: string | undefined;
  usage: CompletionUsage | undefined;
  #text = "";
  #refusal = "";
  /** What the server needs back with the message: its reasoning, and Gemini's signatures. */
  readonly #kept: JsonObject = {};
  readonly #calls: Call[] = [];
  readonly #latestAt = new Map<number | undefined, Call>();

  add(delta: ChatDelta, isWhole: boolean): void {
    this.#text += delta.content ?? "";
    this.#refusal += delta.refusal ?? "";
    const field = delta.reasoning_content ? "reasoning_content" : delta.reasoning ? "reasoning" : undefined;
    if (field) this.#kept[field] = `${this.#kept[field] ?? ""}${delta[field]}`;
    if (delta.extra_content) this.#kept.extra_content = delta.extra_content;
    for (const piece of delta.tool_calls ?? []) this.#addCall(piece, isWhole);
  }

  #addCall({ index, id, function: called, extra_content }: CallDelta, isWhole: boolean): void {
    const { name, arguments: args } = called ?? {};
    let call = this.#latestAt.get(index);
    // Ollama gives every call the index 0, or none, so a new id starts a new call; and with no id, a new name does.
    const isNew = id && call?.id ? id !== call.id : Boolean(name && call?.name && call.text);
    if (!call || isWhole || isNew) {
      call = { id: "", name: "", text: "", kept: {} };
      this.#calls.push(call);
      this.#latestAt.set(index, call);
    }
    call.id ||= id ?? "";
    call.name ||= name ?? "";
    call.text += typeof args === "object" && args !== null ? JSON.stringify(args) : (args ?? "");
    if (extra_content) call.kept.extra_content = extra_content;
  }

  response(origin: Origin): LlmResponse {
    const kept = this.#kept;
    const parts: ModelPart[] = [
      ...(Object.keys(kept).length > 0
        ? [
            {
              text: String(kept.reasoning_content ?? kept.reasoning ?? ""),
              thought: true,
              replay: { ...origin, data: kept },
            },
          ]
        : []),
      ...(this.#text ? [{ text: this.#text }] : []),
      ...this.#calls.map(({ id, name, text, kept: data }) => ({
        functionCall: parsedCall(id, name, text),
        replay: { ...origin, data },
      })),
    ];
    const finishReason = this.#refusal ? "SAFETY" : (FINISH_REASONS.get(this.finishReason ?? "stop") ?? "OTHER");
    return compact<LlmResponse>({
      content: { role: "model", parts },
      finishReason,
      finishMessage: this.#refusal
        ? `it refused: ${this.#refusal}`
        : finishReason === "STOP"
          ? undefined
          : this.finishReason,
      usage: this.usage && usageOf(this.usage),
      turnComplete: true,
    });
  }
}

function usageOf(usage: CompletionUsage): Usage {
  const thoughts = usage.completion_tokens_details?.reasoning_tokens ?? 0;
  return compact<Usage>({
    promptTokenCount: usage.prompt_tokens,
    candidatesTokenCount: usage.completion_tokens - thoughts,
    thoughtsTokenCount: thoughts || undefined,
    cachedContentTokenCount: usage.prompt_tokens_details?.cached_tokens || undefined,
    totalTokenCount: usage.total_tokens,
  });
}

import type {
  ContentBlock,
  Message,
  RawContentBlockDelta,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages/messages";
import type { JsonObject } from "../../core/json.js";
import type { FinishReason, LlmResponse, ModelPart, Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../caller.js";
import { parsedCall, textPiece } from "../conversion.js";

const FINISH_REASONS: ReadonlyMap<string | null, FinishReason> = new Map([
  ["end_turn", "STOP"],
  ["tool_use", "STOP"],
  ["stop_sequence", "STOP"],
  ["max_tokens", "MAX_TOKENS"],
  ["model_context_window_exceeded", "MAX_TOKENS"],
  ["refusal", "SAFETY"],
]);

type Ending = Partial<Pick<Message, "stop_reason" | "stop_details">>;

/** Gathers one reply, from a whole message or from the events of a stream. */
export class MessageReply {
  readonly #blocks = new Map<number, ContentBlock>();
  /** Each streamed call's arguments, as JSON text. */
  readonly #inputs = new Map<number, string>();
  readonly #usage: Partial<Message["usage"]> = {};
  #ending: Ending = {};

  addMessage(message: Message): void {
    for (const [index, block] of (message.content ?? []).entries()) this.#blocks.set(index, block);
    this.#update(message, message.usage);
  }

  /** Returns the text that the event adds, if any. */
  addEvent(event: RawMessageStreamEvent): LlmResponse | undefined {
    if (event.type === "content_block_delta") return this.#addDelta(event.index, event.delta);
    if (event.type === "message_start") this.addMessage(event.message);
    else if (event.type === "content_block_start") this.#blocks.set(event.index, event.content_block);
    else if (event.type === "message_delta") this.#update(event.delta, event.usage);
    return undefined;
  }

  #update(ending: Ending, usage: object | undefined): void {
    if (ending.stop_reason) this.#ending = ending;
    Object.assign(this.#usage, Object.fromEntries(Object.entries(usage ?? {}).filter(([, count]) => count !== null)));
  }

  #addDelta(index: number, delta: RawContentBlockDelta): LlmResponse | undefined {
    const block = this.#blocks.get(index);
    if (delta.type === "text_delta" && block?.type === "text" && delta.text) {
      block.text += delta.text;
      return textPiece(delta.text);
    }
    if (delta.type === "thinking_delta" && block?.type === "thinking" && delta.thinking) {
      block.thinking += delta.thinking;
      return textPiece(delta.thinking, true);
    }
    if (delta.type === "signature_delta" && block?.type === "thinking") block.signature = delta.signature;
    if (delta.type === "input_json_delta")
      this.#inputs.set(index, (this.#inputs.get(index) ?? "") + delta.partial_json);
    return undefined;
  }

  /** The whole reply, once the API has said why it ended. */
  response(origin: Origin, prefix: string): LlmResponse | undefined {
    const { stop_reason: reason, stop_details: details } = this.#ending;
    if (!reason) return undefined;
    const finishReason = FINISH_REASONS.get(reason) ?? "OTHER";
    const parts = [...this.#blocks].flatMap(([index, block]) => partOf(block, this.#inputs.get(index), origin, prefix));
    return compact<LlmResponse>({
      content: { role: "model", parts },
      finishReason,
      finishMessage: finishReason === "STOP" ? undefined : [reason, details?.explanation].filter(Boolean).join(": "),
      usage: usageOf(this.#usage),
      turnComplete: true,
    });
  }
}

function partOf(block: ContentBlock, input: string | undefined, origin: Origin, prefix: string): ModelPart[] {
  if (block.type === "text") return block.text ? [{ text: block.text }] : [];
  if (block.type === "tool_use") {
    const functionCall = parsedCall(block.id, block.name, input || JSON.stringify(block.input ?? {}));
    return [{ functionCall, replay: { ...origin, data: {} } }];
  }
  // Thinking, and the work of the server's own tools, goes back as it came.
  const whole = input ? { ...block, input: parsedCall(undefined, "", input).args ?? {} } : block;
  const data = { block: whole as unknown as JsonObject, prefix };
  return [{ text: block.type === "thinking" ? block.thinking : "", thought: true, replay: { ...origin, data } }];
}

/** Anthropic counts cached input apart from `input_tokens`, and thinking within `output_tokens`. */
function usageOf(usage: Partial<Message["usage"]>): Usage | undefined {
  const { input_tokens: input, output_tokens: output = 0, cache_read_input_tokens: cached } = usage;
  if (input === undefined) return undefined;
  const prompt = input + (cached ?? 0) + (usage.cache_creation_input_tokens ?? 0);
  const thoughts = usage.output_tokens_details?.thinking_tokens ?? 0;
  return compact<Usage>({
    promptTokenCount: prompt,
    candidatesTokenCount: output - thoughts,
    thoughtsTokenCount: thoughts || undefined,
    cachedContentTokenCount: cached || undefined,
    totalTokenCount: prompt + output,
  });
}

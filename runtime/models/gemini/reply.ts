import type { Part as GeminiPart, GenerateContentResponse } from "@google/genai";
import type { JsonObject } from "../../core/json.js";
import type { FinishReason, LlmResponse, ModelPart, Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../caller.js";

const FILTERED = /SAFETY|PROHIBITED_CONTENT|RECITATION|BLOCKLIST|SPII|MODEL_ARMOR/;

/** Gathers one reply, from a whole response or from the chunks of a stream. */
export class GeminiReply {
  readonly #origin: Origin;
  readonly #parts: ModelPart[] = [];
  #finish: Pick<LlmResponse, "finishReason" | "finishMessage"> | undefined;
  #usage: GenerateContentResponse["usageMetadata"];

  constructor(origin: Origin) {
    this.#origin = origin;
  }

  /** Returns the chunk's parts. */
  add({ candidates, promptFeedback, usageMetadata }: GenerateContentResponse): readonly GeminiPart[] {
    const { content, finishReason, finishMessage } = candidates?.[0] ?? {};
    const parts = content?.parts ?? [];
    for (const part of parts) this.#addPart(part);
    this.#usage = usageMetadata ?? this.#usage;
    if (promptFeedback?.blockReason)
      this.#finish = { finishReason: "SAFETY", finishMessage: `the prompt was blocked: ${promptFeedback.blockReason}` };
    else if (finishReason === "STOP") this.#finish ??= { finishReason: "STOP" };
    else if (finishReason)
      this.#finish = {
        finishReason: reasonOf(finishReason),
        finishMessage: finishMessage ? `${finishReason}: ${finishMessage}` : finishReason,
      };
    return parts;
  }

  /** Whatever our parts have no field for, the signature above all, is kept for replay. Such a part is never merged. */
  #addPart({ text, thought, functionCall, inlineData, ...rest }: GeminiPart): void {
    const replay = { ...this.#origin, data: rest as JsonObject };
    const isPlain = Object.keys(rest).length === 0;
    const last = this.#parts.at(-1);
    if (functionCall) {
      const { id, name = "", args = {} } = functionCall;
      this.#parts.push({ functionCall: { ...(id && { id }), name, args: args as JsonObject }, replay });
    } else if (isPlain && last?.text !== undefined && !last.replay && !last.thought === !thought && !inlineData) {
      last.text += text ?? "";
    } else if (text || inlineData || !isPlain) {
      this.#parts.push(
        compact<ModelPart>({
          text,
          thought: thought || undefined,
          inlineData: inlineData && { mimeType: inlineData.mimeType ?? "", data: inlineData.data ?? "" },
          replay: isPlain ? undefined : replay,
        }),
      );
    }
  }

  /** The whole reply, once Gemini has said why it ended. */
  response(): LlmResponse | undefined {
    if (!this.#finish) return undefined;
    const usage = this.#usage;
    return compact<LlmResponse>({
      content: { role: "model", parts: this.#parts },
      ...this.#finish,
      usage:
        usage &&
        compact<Usage>({
          promptTokenCount: usage.promptTokenCount,
          candidatesTokenCount: usage.candidatesTokenCount,
          thoughtsTokenCount: usage.thoughtsTokenCount,
          cachedContentTokenCount: usage.cachedContentTokenCount,
          totalTokenCount: usage.totalTokenCount,
        }),
      turnComplete: true,
    });
  }
}

function reasonOf(reason: string): FinishReason {
  if (reason === "MAX_TOKENS" || reason === "CONTINUATION") return "MAX_TOKENS";
  return FILTERED.test(reason) ? "SAFETY" : "OTHER";
}

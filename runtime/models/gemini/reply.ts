import type { Part as GeminiPart, GenerateContentResponse } from "@google/genai";
import type { JsonObject } from "../../core/json.js";
import type { FinishReason, LlmResponse, ModelPart, Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import { RequestFailure } from "../failures/failure.js";
import type { ReplyReader } from "../reply/read-reply.js";
import { type Page, sourcesOf, textPiece } from "../request/conversion.js";

const FILTERED = /SAFETY|PROHIBITED_CONTENT|RECITATION|BLOCKLIST|SPII|MODEL_ARMOR/;
const NO_REASON = /^(FINISH_REASON_UNSPECIFIED|null)$/;
const SLIP = /MALFORMED_|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS/;

/** Gathers one reply. A whole response has the shape of a stream's chunk. */
export class GeminiReply implements ReplyReader<GenerateContentResponse, GenerateContentResponse> {
  readonly pieces: LlmResponse[] = [];
  readonly #origin: Origin;
  readonly #parts: ModelPart[] = [];
  readonly #pages: Page[] = [];
  #hasCandidate = false;
  #finish: Pick<LlmResponse, "finishReason" | "finishMessage"> | undefined;
  #usage: GenerateContentResponse["usageMetadata"];
  #id: string | undefined;
  #model: string | undefined;

  constructor(origin: Origin) {
    this.#origin = origin;
  }

  addWhole(response: GenerateContentResponse): void {
    this.addEvent(response);
  }

  addEvent({ candidates, promptFeedback, usageMetadata, responseId, modelVersion }: GenerateContentResponse): void {
    const { content, finishReason, finishMessage, groundingMetadata } = candidates?.[0] ?? {};
    for (const { web } of groundingMetadata?.groundingChunks ?? [])
      this.#pages.push({ url: web?.uri, title: web?.title });
    this.#hasCandidate ||= Boolean(candidates?.length);
    this.#usage = usageMetadata ?? this.#usage;
    this.#id ??= responseId;
    this.#model ??= modelVersion;
    for (const part of content?.parts ?? []) {
      this.#addPart(part);
      if (part.text) this.pieces.push(textPiece(part.text, part.thought));
    }
    if (promptFeedback?.blockReason)
      throw refused(`the prompt was blocked: ${promptFeedback.blockReason}`, promptFeedback.blockReasonMessage);
    if (String(finishReason) === "MISSING_THOUGHT_SIGNATURE") throw refused(String(finishReason), finishMessage);
    if (finishReason === "STOP") this.#finish ??= { finishReason: "STOP" };
    else if (finishReason && !NO_REASON.test(finishReason))
      this.#finish = { finishReason: reasonOf(finishReason), finishMessage: explained(finishReason, finishMessage) };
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

  usage(): Usage | undefined {
    const usage = this.#usage;
    return (
      usage &&
      compact<Usage>({
        promptTokenCount: usage.promptTokenCount,
        candidatesTokenCount: usage.candidatesTokenCount,
        thoughtsTokenCount: usage.thoughtsTokenCount,
        cachedContentTokenCount: usage.cachedContentTokenCount,
        toolUsePromptTokenCount: usage.toolUsePromptTokenCount,
        totalTokenCount: usage.totalTokenCount,
      })
    );
  }

  response(hasEnded: boolean): LlmResponse | undefined {
    if (!this.#finish && !(hasEnded && (this.#hasCandidate || this.#usage))) return undefined;
    return compact<LlmResponse>({
      content: { role: "model", parts: this.#parts },
      finishReason: "STOP",
      ...this.#finish,
      usage: this.usage(),
      sources: sourcesOf(this.#pages),
      responseId: this.#id,
      modelVersion: this.#model,
      turnComplete: true,
    });
  }
}

function explained(reason: string, detail: string | undefined): string {
  return detail ? `${reason}: ${detail}` : reason;
}

function refused(reason: string, detail: string | undefined): RequestFailure {
  return new RequestFailure({ kind: "refused", message: explained(reason, detail) });
}

function reasonOf(reason: string): FinishReason {
  if (reason === "MAX_TOKENS" || reason === "CONTINUATION") return "MAX_TOKENS";
  if (SLIP.test(reason)) return "MALFORMED_FUNCTION_CALL";
  return FILTERED.test(reason) ? "SAFETY" : "OTHER";
}

import type {
  ContentBlock,
  ContentBlockParam,
  Message,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  TextBlock,
} from "@anthropic-ai/sdk/resources/messages/messages";
import type { JsonObject } from "../../core/json.js";
import type { FinishReason, LlmResponse, ModelPart, Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import { parsedArguments, parsedCall } from "../reply/calls.js";
import type { ReplyReader } from "../reply/read-reply.js";
import { textPiece } from "../request/conversion.js";
import { sourcesIn } from "./search.js";
import { type MessageUsage, usageOf } from "./usage.js";

const FINISH_REASONS: ReadonlyMap<string, FinishReason> = new Map([
  ["end_turn", "STOP"],
  ["tool_use", "STOP"],
  ["stop_sequence", "STOP"],
  ["max_tokens", "MAX_TOKENS"],
  ["model_context_window_exceeded", "MAX_TOKENS"],
  ["refusal", "SAFETY"],
  ["schema_enforcement_failed", "MALFORMED_FUNCTION_CALL"],
]);

type Ending = Partial<Pick<Message, "stop_reason" | "stop_details" | "container">>;

interface Gathered {
  readonly block: ContentBlock;
  /** A streamed call's arguments, as JSON text. */
  input: string;
}

/** Gathers one reply, which spans several messages when the server pauses its turn. */
export class MessageReply implements ReplyReader<RawMessageStreamEvent, Message> {
  readonly pieces: LlmResponse[] = [];
  readonly #origin: Origin;
  readonly #prefix: string;
  readonly #blocks: Gathered[] = [];
  readonly #earlierUsage: MessageUsage[] = [];
  readonly #blockAt = new Map<number, Gathered>();
  #usage: MessageUsage = {};
  #ending: Ending = {};
  #message: Message | undefined;
  #hasStopped = false;

  constructor(origin: Origin, prefix: string) {
    this.#origin = origin;
    this.#prefix = prefix;
  }

  get isPaused(): boolean {
    return this.#ending.stop_reason === "pause_turn";
  }

  /** Gets ready for the turn's next message, and returns what the request for it must carry. */
  resume(): { content: ContentBlockParam[]; container: string | undefined } {
    const container = (this.#ending.container ?? this.#message?.container)?.id;
    this.#earlierUsage.push(this.#usage);
    this.#usage = {};
    this.#ending = {};
    this.#message = undefined;
    this.#hasStopped = false;
    const blocks = this.#blocks.map(wholeBlock).filter((block) => block.type !== "text" || block.text.trim());
    return { content: blocks as ContentBlockParam[], container };
  }

  addWhole(message: Message): void {
    if (!Array.isArray(message.content)) return;
    this.#message = message;
    for (const [index, block] of message.content.entries()) this.#start(index, block);
    this.#update(message, message.usage);
  }

  addEvent(event: RawMessageStreamEvent): void {
    if (event.type === "content_block_delta") this.#addDelta(event.index, event.delta);
    else if (event.type === "message_start") this.addWhole({ ...event.message, content: event.message.content ?? [] });
    else if (event.type === "content_block_start") this.#start(event.index, event.content_block);
    else if (event.type === "message_delta") this.#update(event.delta, event.usage);
    else if (event.type === "message_stop") this.#hasStopped = true;
  }

  usage(): Usage | undefined {
    return usageOf([...this.#earlierUsage, this.#usage]);
  }

  response(hasEnded: boolean): LlmResponse | undefined {
    const { stop_reason: reason, stop_details: details } = this.#ending;
    if (!reason && !this.#hasStopped && !(hasEnded && this.#message)) return undefined;
    const finishReason = reason ? (FINISH_REASONS.get(reason) ?? "OTHER") : "STOP";
    return compact<LlmResponse>({
      content: { role: "model", parts: this.#parts() },
      finishReason,
      finishMessage: finishReason === "STOP" ? undefined : [reason, details?.explanation].filter(Boolean).join(": "),
      usage: this.usage(),
      sources: sourcesIn(this.#blocks.map(({ block }) => block)),
      responseId: this.#message?.id,
      modelVersion: this.#message?.model,
      turnComplete: true,
    });
  }

  #start(index: number, block: ContentBlock): void {
    const gathered = { block, input: "" };
    this.#blocks.push(gathered);
    this.#blockAt.set(index, gathered);
  }

  #update(ending: Ending, usage: object | undefined): void {
    if (ending.stop_reason) this.#ending = ending;
    Object.assign(this.#usage, Object.fromEntries(Object.entries(usage ?? {}).filter(([, count]) => count !== null)));
  }

  #addDelta(index: number, delta: RawContentBlockDelta): void {
    const gathered = this.#blockAt.get(index);
    if (!gathered) return;
    const { block } = gathered;
    if (delta.type === "text_delta" && block.type === "text" && delta.text) {
      block.text += delta.text;
      this.pieces.push(textPiece(delta.text));
    } else if (delta.type === "thinking_delta" && block.type === "thinking" && delta.thinking) {
      block.thinking += delta.thinking;
      this.pieces.push(textPiece(delta.thinking, true));
    } else if (delta.type === "signature_delta" && block.type === "thinking") block.signature = delta.signature;
    else if (delta.type === "citations_delta" && block.type === "text")
      block.citations = [...(block.citations ?? []), delta.citation];
    else if (delta.type === "input_json_delta") gathered.input += delta.partial_json;
  }

  #parts(): ModelPart[] {
    const parts: ModelPart[] = [];
    const texts: TextBlock[] = [];
    for (const gathered of this.#blocks) {
      if (gathered.block.type === "text") texts.push(gathered.block);
      else parts.push(...this.#textParts(texts.splice(0)), this.#partOf(gathered));
    }
    return [...parts, ...this.#textParts(texts)];
  }

  /** The API starts a block at each citation, in the middle of a sentence too, so such blocks become one part. */
  #textParts(blocks: readonly TextBlock[]): ModelPart[] {
    if (!blocks.some(({ citations }) => citations?.length)) return blocks.flatMap(({ text }) => (text ? { text } : []));
    const data = { cited: blocks } as unknown as JsonObject;
    return [{ text: blocks.map(({ text }) => text).join(""), replay: { ...this.#origin, data } }];
  }

  #partOf(gathered: Gathered): ModelPart {
    const { block, input } = gathered;
    if (block.type === "tool_use") {
      const functionCall = parsedCall(block.id, block.name, input || JSON.stringify(block.input ?? {}));
      return { functionCall, replay: { ...this.#origin, data: {} } };
    }
    // Thinking, and the work of the server's own tools, goes back as it came.
    const data = { block: wholeBlock(gathered) as unknown as JsonObject, prefix: this.#prefix };
    return { text: block.type === "thinking" ? block.thinking : "", thought: true, replay: { ...this.#origin, data } };
  }
}

function wholeBlock({ block, input }: Gathered): ContentBlock {
  return input ? ({ ...block, input: parsedArguments(input) ?? {} } as ContentBlock) : block;
}

import type { JsonObject } from "../../core/json.js";
import type { FinishReason, LlmResponse, Usage } from "../../core/llm.js";
import { compact, getOwn } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import { cutStream, RequestFailure } from "../failures/failure.js";
import { sourcesOf, textPiece } from "../request/conversion.js";
import { storedPart } from "./parts.js";
import type { BlockEvent, ContentPart, Finish, Generated, ResponseMetadata, StreamPart } from "./specification.js";
import { usageOf } from "./usage.js";

const REASONS: Readonly<Record<string, FinishReason>> = {
  stop: "STOP",
  "tool-calls": "STOP",
  length: "MAX_TOKENS",
  "content-filter": "SAFETY",
};

interface Block {
  readonly type: "text" | "reasoning";
  text: string;
  providerMetadata?: JsonObject;
}

/** Gathers one reply, from the parts of a stream or from a whole result. */
export class Reply {
  usage: Usage | undefined;
  readonly #origin: Origin;
  #content: ContentPart[] = [];
  /** The texts and reasonings that are being streamed, by their kind and id. */
  readonly #blocks = new Map<string, Block>();
  #metadata: ResponseMetadata = {};
  #finish: Finish | undefined;

  constructor(origin: Origin) {
    this.#origin = origin;
  }

  /** Gives the piece of text that the part adds, if it adds one. */
  add(part: StreamPart): LlmResponse | undefined {
    if (isBlockEvent(part)) return this.#addToBlock(part);
    if (part.type === "response-metadata") this.#metadata = { ...this.#metadata, ...compact(part) };
    else if (part.type === "finish") [this.#finish, this.usage] = [part.finishReason, usageOf(part.usage)];
    else if (part.type !== "stream-start" && part.type !== "error") this.#content.push(part);
    return undefined;
  }

  addWhole({ content, structuredOutputText: text, finishReason, usage, response = {} }: Generated): void {
    this.#content =
      text === undefined ? [...content] : [...content.filter(({ type }) => type !== "text"), { type: "text", text }];
    this.#metadata = response;
    // A body that came whole was not cut, whether or not it gives a reason.
    this.#finish = isUnexplained(finishReason) ? "stop" : finishReason;
    this.usage = usageOf(usage);
  }

  /** Whether neither content nor a reason for its end has come. A provider may open a block before it has read a byte. */
  get isBlank(): boolean {
    const hasEnded = this.#finish !== undefined && !isUnexplained(this.#finish);
    return !hasEnded && this.#content.every((part) => "text" in part && part.text === "");
  }

  /** Throws if the reply did not come to its end. */
  response(): LlmResponse {
    if (this.#finish === undefined || isUnexplained(this.#finish)) throw cutStream();
    const { unified, raw = unified } = typeof this.#finish === "string" ? { unified: this.#finish } : this.#finish;
    const finishReason = reasonOf(unified, raw);
    return compact<LlmResponse>({
      content: { role: "model", parts: this.#content.flatMap((part) => storedPart(part, this.#origin) ?? []) },
      finishReason,
      finishMessage: finishReason === "STOP" ? undefined : raw,
      usage: this.usage,
      responseId: this.#metadata.id,
      modelVersion: this.#metadata.modelId,
      sources: sourcesOf(this.#content.filter((part) => part.type === "source")),
      turnComplete: true,
    });
  }

  #addToBlock({ type: event, id, delta, providerMetadata }: BlockEvent): LlmResponse | undefined {
    const type = event.startsWith("text") ? "text" : "reasoning";
    const key = `${type} ${id}`;
    // A provider may use one id for several blocks, one after another.
    let block = event.endsWith("start") ? undefined : this.#blocks.get(key);
    if (!block) {
      block = { type, text: "" };
      this.#blocks.set(key, block);
      this.#content.push(block);
    }
    if (providerMetadata) block.providerMetadata = providerMetadata;
    if (!delta) return undefined;
    block.text += delta;
    return textPiece(delta, type === "reasoning");
  }
}

function isBlockEvent(part: StreamPart): part is BlockEvent {
  return /^(text|reasoning)-(start|delta|end)$/.test(part.type);
}

/** Each version has its own words for a reply whose server gave no reason for its end. */
function isUnexplained(finish: Finish): boolean {
  if (typeof finish === "string") return finish === "unknown";
  return finish.unified === "interrupted" || (finish.unified === "other" && finish.raw === undefined);
}

/** The unified reasons have no word for a call that cannot be read, or for a full context. */
function reasonOf(unified: string, raw: string): FinishReason {
  if (/malformed/i.test(raw)) return "MALFORMED_FUNCTION_CALL";
  if (/context_window/i.test(raw)) return "MAX_TOKENS";
  if (unified === "error") throw new RequestFailure({ kind: "transient", message: "the reply ended in an error" });
  return getOwn(REASONS, unified) ?? "OTHER";
}

import type { Part } from "../../core/content.js";
import { AdkError, asAdkError } from "../../core/error.js";
import type { Llm, LlmRequest, LlmResponse, Usage } from "../../core/llm.js";
import { costOf, type ModelCallRecord } from "../../core/usage.js";
import type { ModelCallNotice, ModelCallProgress } from "../../machine/channels.js";
import type { AgentRun } from "../../turn/agent-run.js";
import { describeFailure } from "../../values/secrets/redaction.js";
import { checkTokenLimits, estimatedTokens, hasTokenLimit, spendTokens, tokensOf } from "../token-limit.js";
import { announceCall } from "./announce-call.js";
import { isEmpty, isRejection } from "./model-reply.js";
import { StreamedText } from "./streamed-text.js";

const STOPPED = { finishReason: "STOP" } as const;

export interface ReadOptions {
  /** Whether streamed text is handed to the caller as it comes. */
  readonly publish: boolean;
  readonly purpose?: ModelCallNotice["purpose"];
  /** Awaited at the first sign that the provider has taken the request, before anything is published. */
  readonly onAccepted?: (() => Promise<void>) | undefined;
}

/** Reads one reply of a model, and keeps what has come so far, for when the rest does not. */
export class ReplyCollector {
  /** Whether the model has begun to answer. */
  accepted = false;
  /** The model that was asked last, which may be a fallback. */
  model: Llm;
  usage: Usage | undefined;
  readonly #run: AgentRun;
  readonly #options: ReadOptions;
  readonly #streamed = new StreamedText();
  #version: string | undefined;
  #progress: ModelCallProgress | undefined;
  #wasShown = false;
  /** What was counted towards the limits for want of a report. */
  #estimate = 0;

  constructor(model: Llm, run: AgentRun, options: ReadOptions) {
    this.model = model;
    this.#run = run;
    this.#options = options;
  }

  /** Fails as soon as the run is cancelled, whether or not the model heeds its signal. */
  read(request: LlmRequest): Promise<LlmResponse> {
    checkTokenLimits(this.#run);
    return this.model.fallback?.length ? this.#askWithFallbacks(request) : this.#ask(this.model, request, false);
  }

  /** What the reply's event keeps of the call. */
  get record(): ModelCallRecord {
    const { usage, model } = this;
    const modelVersion = this.#version || model.name;
    if (!usage) return { modelVersion };
    return { modelVersion, usageMetadata: model.price ? { ...usage, cost: costOf(usage, model.price) } : usage };
  }

  /** A hook may count for a model that reports no usage, and cannot change the count of one that does. */
  supplyUsage(usage: Usage | undefined): void {
    if (this.usage || !usage) return;
    this.usage = usage;
    if (this.#progress) Object.assign(this.#progress, this.record);
    if (tokensOf(usage) > 0) spendTokens(this.#run, tokensOf(usage) - this.#estimate);
  }

  /** The text that was streamed. */
  get pieces(): Part[] {
    return this.#streamed.parts;
  }

  async #askWithFallbacks(request: LlmRequest): Promise<LlmResponse> {
    const { askWithFallbacks } = await import("./model-fallback.js");
    const { cancellation } = this.#run.surroundings;
    cancellation.throwIfCancelled();
    return askWithFallbacks(this.model, request, {
      ask: (model, sent, hasFallback) => this.#ask(model, sent, hasFallback),
      isTooLate: () => this.#wasShown || cancellation.cancelled,
      discard: () => {
        this.accepted = false;
        this.#streamed.clear();
        return this.#recordDiscarded();
      },
    });
  }

  #ask(model: Llm, request: LlmRequest, hasFallback: boolean): Promise<LlmResponse> {
    const { spans, surroundings, invocation, context } = this.#run;
    this.model = model;
    const read = (): Promise<LlmResponse> =>
      surroundings.cancellation.race(
        invocation.log.hasLinks ? this.#readLinked(request, hasFallback) : this.#read(request, hasFallback),
      );
    return spans ? spans.model(model, request, invocation.stream, context, read) : read();
  }

  /** An attempt that was given up was still paid for. */
  async #recordDiscarded(): Promise<void> {
    const { record, usage } = this;
    this.usage = undefined;
    if (usage) await this.#run.emit(record);
  }

  async #readLinked(request: LlmRequest, hasFallback: boolean): Promise<LlmResponse> {
    const { askWithFiles } = await import("./linked-files.js");
    return askWithFiles(request.contents, {
      model: this.model,
      artifacts: this.#run.context.artifacts,
      ask: (contents) => this.#read({ ...request, contents }, hasFallback),
      isRefusal: (error) => !this.accepted && isRejection(error),
    });
  }

  /** Calls are taken from complete responses only. */
  async #read(request: LlmRequest, hasFallback: boolean): Promise<LlmResponse> {
    const [model, run, options] = [this.model, this.#run, this.#options];
    const { context, surroundings, invocation } = run;
    const publishes = options.publish && invocation.stream;
    const progress = announceCall(run, model, request, options.purpose);
    this.#progress = progress;
    let whole: LlmResponse | undefined;
    try {
      const responses = model.generateContent(request, {
        stream: invocation.stream,
        signal: context.signal,
        hasFallback,
        caller: context,
        heldSession: invocation.heldSession,
      });
      for await (const response of responses) {
        const isFirst = !this.accepted && showsAcceptance(response);
        this.accepted ||= isFirst;
        this.usage = response.usage ?? this.usage;
        const pieces = response.partial ? this.#streamed.add(response.content) : [];
        if (isFirst && options.onAccepted && !surroundings.cancellation.cancelled) await options.onAccepted();
        surroundings.cancellation.throwIfCancelled();
        if (!response.partial) whole = whole ? joined(whole, response) : response;
        else if (response.discarded) {
          spendTokens(run, tokensOf(response.usage));
          await this.#recordDiscarded();
        } else if (publishes && pieces.length > 0) {
          this.#wasShown = true;
          await run.emit({ content: { role: "model", parts: pieces }, partial: true });
        }
      }
    } catch (error) {
      if (progress) progress.error = describeFailure(error, run.secrets());
      throw asAdkError("model", `the model ${model.name} failed`, error);
    } finally {
      this.#version = whole?.modelVersion;
      if (progress) Object.assign(progress, this.record, { seconds: Date.now() / 1000 - progress.startedAt });
      const reported = tokensOf(this.usage);
      const needsEstimate = reported === 0 && this.accepted && hasTokenLimit(run);
      this.#estimate = needsEstimate ? await estimatedTokens(request, whole?.content?.parts ?? this.pieces) : 0;
      if (reported || needsEstimate) spendTokens(run, reported || this.#estimate);
    }
    if (!whole) throw new AdkError("model", `the reply of ${model.name} ended before it was complete`);
    if (whole.finishReason === undefined) whole = Object.assign({}, whole, STOPPED);
    const { text } = this.#streamed;
    if (whole.content || text === "") return whole;
    return { ...whole, content: { role: "model", parts: [{ text }] } };
  }
}

/** A filter may answer a request with an empty reply in place of an error. */
function showsAcceptance(response: LlmResponse): boolean {
  if (response.partial) return response.content !== undefined;
  return response.finishReason !== "SAFETY" || !isEmpty(response);
}

function joined(first: LlmResponse, second: LlmResponse): LlmResponse {
  if (!first.content || !second.content) return { ...first, ...second };
  return { ...first, ...second, content: { role: "model", parts: [...first.content.parts, ...second.content.parts] } };
}

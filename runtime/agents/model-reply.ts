import { isMedia, type Part } from "../core/content.js";
import { AdkError, asAdkError, isAdkError } from "../core/error.js";
import type { EventDraft } from "../core/event.js";
import type { JsonObject } from "../core/json.js";
import type { Llm, LlmRequest, LlmResponse, ModelPart, Usage } from "../core/llm.js";
import { newCallId } from "../session/new-event.js";
import type { AgentRun } from "../turn/agent-run.js";
import { validate } from "../values/validate.js";

const STOPPED = { finishReason: "STOP" } as const;

export interface ReadOptions {
  /** Whether streamed text is handed to the caller as it comes. */
  readonly publish: boolean;
  /** Awaited at the first sign that the provider has taken the request, before anything is published. */
  readonly onAccepted?: (() => Promise<void>) | undefined;
}

/** Reads one reply of a model, and keeps what has come so far, for when the rest does not. */
export class ReplyCollector {
  /** Whether the model has begun to answer. */
  accepted = false;
  usage: Usage | undefined;
  #text = "";
  #thought = "";

  /** Fails as soon as the run is cancelled, whether or not the model heeds its signal. */
  read(model: Llm, request: LlmRequest, run: AgentRun, options: ReadOptions): Promise<LlmResponse> {
    const { spans, surroundings, invocation, context } = run;
    const read = (): Promise<LlmResponse> =>
      surroundings.cancellation.race(
        invocation.log.hasLinks
          ? this.#readLinked(model, request, run, options)
          : this.#read(model, request, run, options),
      );
    return spans ? spans.model(model, request, invocation.stream, context, read) : read();
  }

  /** The text that was streamed. */
  get pieces(): Part[] {
    const thought = this.#thought === "" ? [] : [{ text: this.#thought, thought: true }];
    return this.#text === "" ? thought : [...thought, { text: this.#text }];
  }

  async #readLinked(model: Llm, request: LlmRequest, run: AgentRun, options: ReadOptions): Promise<LlmResponse> {
    const { askWithFiles } = await import("./linked-files.js");
    return askWithFiles(request.contents, {
      model,
      artifacts: run.context.artifacts,
      ask: (contents) => this.#read(model, { ...request, contents }, run, options),
      isRefusal: (error) => !this.accepted && isRejection(error),
    });
  }

  /** Calls are taken from complete responses only. */
  async #read(model: Llm, request: LlmRequest, run: AgentRun, options: ReadOptions): Promise<LlmResponse> {
    const { context, surroundings, invocation } = run;
    const publishes = options.publish && invocation.stream;
    let whole: LlmResponse | undefined;
    try {
      const responses = model.generateContent(request, {
        stream: invocation.stream,
        signal: context.signal,
        caller: context,
      });
      for await (const response of responses) {
        const isFirst = !this.accepted && showsAcceptance(response);
        this.accepted ||= isFirst;
        this.usage = response.usage ?? this.usage;
        const pieces = response.partial ? this.#takePieces(response) : [];
        if (isFirst && options.onAccepted && !surroundings.cancellation.cancelled) await options.onAccepted();
        surroundings.cancellation.throwIfCancelled();
        if (!response.partial) whole = whole ? joined(whole, response) : response;
        else if (publishes && pieces.length > 0)
          await run.emit({ content: { role: "model", parts: pieces }, partial: true });
      }
    } catch (error) {
      throw asAdkError("model", `the model ${model.name} failed`, error);
    }
    if (!whole) throw new AdkError("model", `the reply of ${model.name} ended before it was complete`);
    if (whole.finishReason === undefined) whole = Object.assign({}, whole, STOPPED);
    if (whole.content || this.#text === "") return whole;
    return { ...whole, content: { role: "model", parts: [{ text: this.#text }] } };
  }

  #takePieces({ content }: LlmResponse): Part[] {
    const pieces: Part[] = [];
    for (const { text, thought } of content?.parts ?? []) {
      if (!text) continue;
      pieces.push(thought ? { text, thought } : { text });
      if (thought) this.#thought += text;
      else this.#text += text;
    }
    return pieces;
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

export function isWhole({ finishReason }: LlmResponse): boolean {
  return finishReason === undefined || finishReason.toUpperCase() === "STOP";
}

export function isEmpty({ content }: LlmResponse): boolean {
  const hasSubstance = (part: ModelPart): boolean =>
    part.functionCall !== undefined || (!part.thought && (Boolean(part.text?.trim()) || isMedia(part as Part)));
  return !content?.parts.some(hasSubstance);
}

/** The event of a reply. One that is not whole keeps only its words, so that none of its calls is run or sent back. */
export function draftOf(response: LlmResponse): EventDraft {
  const { content, finishReason, usage, modelVersion } = response;
  const given = content?.parts ?? [];
  const parts = isWhole(response) ? given.map(withCallId) : given.flatMap(wordsOf);
  const draft: EventDraft = { content: { role: "model", parts } };
  if (finishReason) draft.finishReason = finishReason;
  if (usage) draft.usageMetadata = usage;
  if (modelVersion) draft.modelVersion = modelVersion;
  return draft;
}

function wordsOf({ text, thought }: ModelPart): Part[] {
  if (!text) return [];
  return [thought ? { text, thought } : { text }];
}

function withCallId({ functionCall, ...part }: ModelPart): Part {
  if (!functionCall) return part;
  const { id, name, args, malformedArgs } = functionCall;
  const call: Part = part;
  // Arguments that cannot be written as JSON, such as very deep ones, would fail every request that held them.
  const checked = validate({ type: "object" }, args || {});
  call.functionCall = { id: newCallId(), name, args: checked.ok ? (checked.value as JsonObject) : {} };
  const malformation = malformedArgs ?? (checked.ok ? undefined : checked.problem);
  if (malformation !== undefined) call.functionCall.malformedArgs = malformation;
  if (id) call.providerCallId = id;
  return call;
}

/** Whether a model turned a request down for what it holds, so that a shorter or a plainer one may work. */
export function isRejection(error: unknown): error is AdkError {
  return isAdkError(error) && (error.code === "context_overflow" || error.code === "request_refused");
}

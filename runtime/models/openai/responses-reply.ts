import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses.js";
import type { FinishReason, LlmResponse, ModelPart, Usage } from "../../core/llm.js";
import { compact } from "../../values/json.js";
import type { Origin } from "../adapter.js";
import { reportedFailure } from "../failures/reported-failure.js";
import { parsedCall } from "../reply/calls.js";
import type { ReplyReader } from "../reply/read-reply.js";
import { type Page, sourcesOf, textPiece } from "../request/conversion.js";
import { ThinkTags } from "./think-tags.js";
import { usageOf } from "./usage.js";

const FINISH_REASONS: ReadonlyMap<string, FinishReason> = new Map([
  ["completed", "STOP"],
  ["max_output_tokens", "MAX_TOKENS"],
  ["content_filter", "SAFETY"],
]);

/** Gathers one reply. */
export class ResponsesReply implements ReplyReader<ResponseStreamEvent, Response> {
  readonly pieces: LlmResponse[] = [];
  isOver = false;
  readonly #origin: Origin;
  readonly #unreportedCap: number;
  readonly #streamed = new ThinkTags(this.pieces);
  /** A stream's items are whole only in their own `done` events. */
  readonly #done: ResponseOutputItem[] = [];
  #isCommentary = false;
  #response: Response | undefined;

  /** A reply of `unreportedCap` tokens counts as cut, whatever the server says. */
  constructor(origin: Origin, unreportedCap = Infinity) {
    this.#origin = origin;
    this.#unreportedCap = unreportedCap;
  }

  addEvent(event: ResponseStreamEvent): void {
    switch (event.type) {
      case "response.output_text.delta":
        if (this.#isCommentary) this.pieces.push(textPiece(event.delta, true));
        else this.#streamed.add(event.delta);
        break;
      case "response.reasoning_text.delta":
      case "response.reasoning_summary_text.delta":
        this.pieces.push(textPiece(event.delta, true));
        break;
      case "response.output_item.added":
        this.#isCommentary = event.item.type === "message" && event.item.phase === "commentary";
        break;
      case "response.output_item.done":
        this.#done.push(event.item);
        break;
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        this.isOver = true;
        this.addWhole({ ...event.response, output: event.response.output ?? [] });
    }
  }

  addWhole(response: Response): void {
    this.#response = response;
    if (response.status === "failed" || response.error) throw reportedFailure(response.error ?? "");
  }

  usage(): Usage | undefined {
    const usage = this.#response?.usage ?? undefined;
    return (
      usage &&
      usageOf({
        ...usage,
        prompt_tokens_details: usage.input_tokens_details,
        completion_tokens_details: usage.output_tokens_details,
      })
    );
  }

  response(hasEnded: boolean): LlmResponse | undefined {
    // A stream may end with Chat Completions' marker in place of its last event.
    const response: Partial<Response> =
      this.#response ?? (hasEnded && this.#done.length > 0 ? { output: this.#done } : {});
    const { id, model, status, incomplete_details, output, usage } = response;
    if (!Array.isArray(output)) return undefined;
    const items = this.#done.length >= output.length ? this.#done : output;
    const parts = items.flatMap((item) => partsOf(item, this.#origin));
    // Some servers send the text only in its deltas.
    const { answer } = this.#streamed.end();
    if (answer && !items.some(({ type }) => type === "message")) parts.push({ text: answer });
    const refusal = items
      .flatMap((item) => (item.type === "message" ? item.content : []))
      .find((piece) => piece.type === "refusal");
    const isCut = (usage?.output_tokens ?? 0) >= this.#unreportedCap;
    const reason = isCut ? "max_output_tokens" : (incomplete_details?.reason ?? status ?? "completed");
    const finishReason = refusal ? "SAFETY" : (FINISH_REASONS.get(reason) ?? "OTHER");
    return compact<LlmResponse>({
      content: { role: "model", parts },
      finishReason,
      finishMessage: refusal ? `it refused: ${refusal.refusal}` : finishReason === "STOP" ? undefined : reason,
      usage: this.usage(),
      sources: sourcesOf(items.flatMap(citedIn), items.flatMap(foundBy)),
      responseId: id,
      modelVersion: model,
      turnComplete: true,
    });
  }
}

function citedIn(item: ResponseOutputItem): Page[] {
  if (item.type !== "message") return [];
  return item.content
    .flatMap((piece) => (piece.type === "output_text" && piece.annotations) || [])
    .filter((annotation) => annotation.type === "url_citation");
}

function foundBy(item: ResponseOutputItem): Page[] {
  const action = item.type === "web_search_call" ? item.action : undefined;
  return action?.type === "search" ? (action.sources ?? []) : action ? [action] : [];
}

function partsOf(item: ResponseOutputItem, origin: Origin): ModelPart[] {
  const replay = (data: object): Pick<ModelPart, "replay"> => ({
    replay: { ...origin, data: JSON.parse(JSON.stringify({ type: item.type, id: item.id, ...data })) },
  });
  switch (item.type) {
    case "reasoning": {
      const { encrypted_content } = item;
      const summary = item.summary ?? [];
      const text = [...summary, ...(item.content ?? [])].map((piece) => piece.text).join("\n\n");
      return [{ text, thought: true, ...replay({ summary, encrypted_content }) }];
    }
    case "message": {
      const tags = new ThinkTags([]);
      for (const piece of item.content) if (piece.type === "output_text") tags.add(piece.text);
      const { thought, answer } = tags.end();
      return [
        ...(thought ? [{ text: thought, thought: true }] : []),
        {
          text: answer,
          ...(item.phase === "commentary" && { thought: true }),
          ...replay({ phase: item.phase ?? undefined }),
        },
      ];
    }
    case "function_call": {
      const args: unknown = item.arguments ?? "";
      const text = typeof args === "string" ? args : JSON.stringify(args);
      return [{ functionCall: parsedCall(item.call_id, item.name ?? "", text), ...replay({}) }];
    }
    default:
      // The work of the server's own tools goes back as it came, since the reasoning before it is refused without it.
      return [{ text: "", thought: true, ...replay(item) }];
  }
}

import type { Json, JsonObject } from "../../core/json.js";
import { isRecord } from "../../values/json.js";

/** The fields in which the compatible servers send a model's reasoning. */
export interface ReasoningDelta {
  readonly reasoning?: Json;
  readonly reasoning_content?: Json;
  /** OpenRouter's blocks, which hold the signatures of the provider behind it. */
  readonly reasoning_details?: readonly JsonObject[] | null;
  /** Gemini's signatures. */
  readonly extra_content?: Json;
}

/** Gathers a reply's reasoning. */
export class ChatReasoning {
  text = "";
  /** The fields that the server needs back with the message, as it named them. */
  readonly kept: JsonObject = {};
  readonly #details: JsonObject[] = [];

  /** Returns the text that the delta adds. A server that sends it in several fields repeats it in each. */
  add(delta: ReasoningDelta, isWhole: boolean): string {
    const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
    const plain = delta[field];
    let added = typeof plain === "string" ? plain : "";
    if (added) this.kept[field] = `${this.kept[field] ?? ""}${added}`;
    if (delta.extra_content) this.kept.extra_content = delta.extra_content;
    if (Array.isArray(delta.reasoning_details)) {
      const details = delta.reasoning_details.filter(isRecord) as JsonObject[];
      added ||= details.map(({ text, summary }) => text ?? summary ?? "").join("");
      for (const detail of details) this.#addDetail(detail, isWhole);
    }
    this.text += added;
    return added;
  }

  /** A stream sends a block of text in pieces with its signature last, and the signature holds for the whole block. */
  #addDetail(detail: JsonObject, isWhole: boolean): void {
    const last = this.#details.at(-1);
    const field = detail.type === "reasoning.summary" ? "summary" : "text";
    const continues =
      last && !isWhole && !last.signature && !detail.data && last.type === detail.type && last.index === detail.index;
    if (continues) {
      const text = `${last[field] ?? ""}${detail[field] ?? ""}`;
      Object.assign(last, Object.fromEntries(Object.entries(detail).filter(([, value]) => value)), { [field]: text });
    } else this.#details.push({ ...detail });
    this.kept.reasoning_details = this.#details;
  }
}

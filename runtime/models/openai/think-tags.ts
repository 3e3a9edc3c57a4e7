import type { LlmResponse } from "../../core/llm.js";
import { textPiece } from "../request/conversion.js";
import { unopenedThought } from "./unopened-thought.js";

const TAGS = [
  { open: "<think>", close: "</think>" },
  { open: "[THINK]", close: "[/THINK]" },
];

/**
 * Parts an open model's text into reasoning and answer, as it arrives. Only a tag that opens the reply counts, so an
 * answer may speak of the tags.
 */
export class ThinkTags {
  readonly #pieces: LlmResponse[];
  #place: "start" | "thought" | "gap" | "answer" = "start";
  #close = "";
  /** The text that may yet turn out to be a tag. */
  #pending = "";
  #thought = "";
  #answer = "";

  /** Each piece is added to `pieces` once its kind is known. */
  constructor(pieces: LlmResponse[]) {
    this.#pieces = pieces;
  }

  add(text: string): void {
    if (this.#place === "answer") {
      this.#answer += text;
      this.#pieces.push(textPiece(text));
      return;
    }
    this.#pending += text;
    if (this.#place === "start") this.#readStart();
    if (this.#place === "thought") this.#readThought();
    if (this.#place === "gap") {
      this.#pending = this.#pending.trimStart();
      if (this.#pending) this.#place = "answer";
    }
    if (this.#place === "answer") this.#release(this.#pending.length);
  }

  /** All the text, once no more will come. */
  end(): { thought: string; answer: string } {
    this.#release(this.#pending.length);
    const unopened = this.#close === "" ? unopenedThought(this.#answer) : undefined;
    return unopened ?? { thought: this.#thought.trim(), answer: this.#answer };
  }

  #readStart(): void {
    const start = this.#pending.trimStart();
    const tag = TAGS.find(({ open }) => start.startsWith(open));
    if (tag) {
      this.#place = "thought";
      this.#close = tag.close;
      this.#pending = start.slice(tag.open.length);
    } else if (!TAGS.some(({ open }) => open.startsWith(start))) this.#place = "answer";
  }

  #readThought(): void {
    const end = this.#pending.indexOf(this.#close);
    if (end >= 0) {
      this.#release(end);
      this.#pending = this.#pending.slice(this.#close.length);
      this.#place = "gap";
      return;
    }
    const last = this.#pending.lastIndexOf(this.#close.charAt(0));
    this.#release(last >= 0 && this.#close.startsWith(this.#pending.slice(last)) ? last : this.#pending.length);
  }

  #release(length: number): void {
    if (length === 0) return;
    const text = this.#pending.slice(0, length);
    this.#pending = this.#pending.slice(length);
    const isThought = this.#place === "thought";
    if (isThought) this.#thought += text;
    else this.#answer += text;
    this.#pieces.push(textPiece(text, isThought));
  }
}

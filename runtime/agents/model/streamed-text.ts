import type { Part } from "../../core/content.js";
import type { LlmResponse } from "../../core/llm.js";

/** What has been streamed of one reply, which the log keeps if the rest never comes. */
export class StreamedText {
  text = "";
  #thought = "";

  get parts(): Part[] {
    const thought = this.#thought === "" ? [] : [{ text: this.#thought, thought: true }];
    return this.text === "" ? thought : [...thought, { text: this.text }];
  }

  /** Adds a piece, and returns the text and the reasoning in it. */
  add(piece: LlmResponse["content"]): Part[] {
    const added: Part[] = [];
    for (const { text, thought } of piece?.parts ?? []) {
      if (!text) continue;
      added.push(thought ? { text, thought } : { text });
      if (thought) this.#thought += text;
      else this.text += text;
    }
    return added;
  }

  clear(): void {
    [this.text, this.#thought] = ["", ""];
  }
}

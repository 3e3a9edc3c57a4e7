import type { Json, JsonObject } from "../../../core/json.js";
import { asText } from "../../../values/as-text.js";
import type { Update } from "../conversation/narrator.js";
import type { ShownFile } from "../conversation/shown-files.js";

/** A frame of the stream that adds to the assistant's message. */
export type Chunk =
  | { type: "start-step" | "finish-step" }
  | { type: `${"text" | "reasoning"}-${"start" | "end"}`; id: string }
  | { type: `${"text" | "reasoning"}-delta`; id: string; delta: string }
  | { type: "tool-input-available"; toolCallId: string; toolName: string; input: JsonObject; providerExecuted: true }
  | { type: "tool-output-available"; toolCallId: string; output: JsonObject }
  | { type: "tool-output-error"; toolCallId: string; errorText: string }
  | { type: "tool-output-denied"; toolCallId: string }
  | { type: "tool-approval-request"; toolCallId: string; approvalId: string }
  | { type: "tool-approval-response"; approvalId: string; approved: boolean; reason: string | undefined }
  | ({ type: "file"; providerMetadata: object } & ShownFile)
  | { type: "source-url"; sourceId: string; url: string; title: string | undefined }
  | { type: "data-output"; data: Json };

/** The id of the assistant's message that answers a user's. */
export function replyIdOf(messageId: string): string {
  return `${messageId}-reply`;
}

/**
 * Writes one assistant message. A client sends its answers to a pause by itself only if they lie in the last step, and
 * no other call of that step is still running. So a step lasts for as long as anything in it is open.
 */
export class ChunkWriter {
  #hasStep = false;
  /** The passages and calls of the last step that have not ended. */
  readonly #open = new Set<string>();
  /** The reply that came last. Its calls join its words in their step. */
  #replyId = "";

  write(updates: readonly Update[]): Chunk[] {
    return updates.flatMap((update) => this.#chunksOf(update));
  }

  end(): Chunk[] {
    return this.#hasStep ? [{ type: "finish-step" }] : [];
  }

  #chunksOf(update: Update): Chunk[] {
    switch (update.kind) {
      case "begin": {
        const { id, isThought, eventId } = update.passage;
        return [...this.#begin(id, eventId), { type: isThought ? "reasoning-start" : "text-start", id }];
      }
      case "words": {
        const { id, isThought } = update.passage;
        return [{ type: isThought ? "reasoning-delta" : "text-delta", id, delta: update.text }];
      }
      case "end": {
        const { id, isThought } = update.passage;
        this.#open.delete(id);
        return [{ type: isThought ? "reasoning-end" : "text-end", id }];
      }
      case "call": {
        const { id: toolCallId, name: toolName, args: input } = update.call;
        // The client would otherwise take the call for one that it has to run.
        const chunk: Chunk = { type: "tool-input-available", toolCallId, toolName, input, providerExecuted: true };
        return [...this.#begin(toolCallId, update.eventId), chunk];
      }
      case "result":
        this.#open.delete(update.id);
        return [resultChunk(update)];
      case "pause":
        return this.#makeRoomFor(new Set(update.waiting.map(({ id }) => id)));
      case "question":
        return [{ type: "tool-approval-request", toolCallId: update.call.id, approvalId: update.call.id }];
      case "answer":
        return [
          { type: "tool-approval-response", approvalId: update.id, approved: update.approved, reason: update.reason },
        ];
      case "file":
        // Clients before 7.1 drop a file's name, and keep its metadata.
        return [{ type: "file", ...update.file, providerMetadata: { adkGen: { filename: update.file.filename } } }];
      case "source":
        return [{ type: "source-url", sourceId: update.id, url: update.source.url, title: update.source.title }];
      case "output":
        return [{ type: "data-output", data: update.value }];
    }
  }

  #begin(id: string, replyId: string): Chunk[] {
    const chunks: Chunk[] =
      this.#open.size > 0 || replyId === this.#replyId ? [] : [...this.end(), { type: "start-step" }];
    this.#hasStep = true;
    this.#replyId = replyId;
    this.#open.add(id);
    return chunks;
  }

  /**
   * The calls within which others wait are left behind in their step. Where a call of that same step waits too, they
   * are given an output for the time being.
   */
  #makeRoomFor(waiting: ReadonlySet<string>): Chunk[] {
    const enclosing = [...this.#open].filter((id) => !waiting.has(id));
    for (const id of enclosing) this.#open.delete(id);
    if (this.#open.size === 0) return [];
    return enclosing.map((toolCallId) => ({ type: "tool-output-available", toolCallId, output: { paused: true } }));
  }
}

function resultChunk({ id: toolCallId, response, outcome }: Extract<Update, { kind: "result" }>): Chunk {
  if (outcome === "denied") return { type: "tool-output-denied", toolCallId };
  if (outcome === "failed")
    return { type: "tool-output-error", toolCallId, errorText: asText(response.error ?? response) };
  return { type: "tool-output-available", toolCallId, output: response };
}

import { isAdkError } from "../../../core/error.js";
import type { Event } from "../../../core/event.js";
import { totalUsage } from "../../../core/usage.js";
import type { Approval } from "../../../turn/plan-turn.js";
import type { RunResult } from "../../../turn/run-turn.js";
import type { RunEvents } from "../../admission/admission.js";
import type { Failure } from "../../failure.js";
import type { StreamFormat } from "../../response/event-stream.js";
import { type Conversation, storedEvents, turnsIn } from "../conversation/conversation.js";
import { Narrator, type Update } from "../conversation/narrator.js";
import { type Chunk, ChunkWriter, replyIdOf } from "./chunks.js";

const HEADERS = { "x-vercel-ai-ui-message-stream": "v1" };
const DONE = "[DONE]";

/** A turn that was asked to stop is no error to the pages that follow it. */
export async function* untilStopped(events: RunEvents): RunEvents {
  try {
    return yield* events;
  } catch (error) {
    if (!isAdkError(error) || error.code !== "cancelled") throw error;
    return { status: "done", text: "", output: undefined, pending: [], usage: totalUsage([]) };
  }
}

/** One turn, as the assistant's message. */
export class Reply implements StreamFormat {
  readonly headers = HEADERS;
  readonly #conversation: Conversation;
  readonly #narrator: Narrator;
  readonly #writer = new ChunkWriter();
  /** The calls that were approved before this stream began. */
  readonly #approved = new Set<string>();
  /** They go out with the first event, once the request is known to be taken. */
  #opening: object[];

  /** With no `messageId`, the client adds to the message that it has. */
  constructor(conversation: Conversation, messageId: string | undefined) {
    this.#conversation = conversation;
    this.#narrator = new Narrator(conversation);
    this.#opening = [{ type: "start", messageId: messageId && replyIdOf(messageId) }];
  }

  /** Goes on from what the client was shown of the paused turn, and resolves to the answers that are new. */
  async resumeWith(approvals: readonly Approval[]): Promise<readonly Approval[]> {
    const answered = new Set<string>();
    for (const event of turnsIn(await storedEvents(this.#conversation), this.#conversation).at(-1)?.events ?? []) {
      this.#writer.write(this.#narrator.tellWithoutFiles(event));
      for (const id in event.actions.toolConfirmations) answered.add(id);
    }
    // A call keeps its answer in the client until its result comes, which may be after another pause.
    const fresh = approvals.filter(({ id }) => !answered.has(id));
    const told = this.#narrator.tellAnswers(fresh);
    this.#opening = this.#opening.concat(this.#write(told));
    return fresh.length > 0 ? fresh : approvals;
  }

  /** Prepares to tell these stored events, without asking again about a call that they approve. */
  replays(events: readonly Event[]): void {
    for (const { actions } of events)
      for (const [id, approved] of Object.entries(actions.toolConfirmations ?? {}))
        if (approved) this.#approved.add(id);
  }

  async event(event: Event): Promise<string[]> {
    return this.#frames(this.#write(await this.#narrator.tell(event)));
  }

  result({ status }: RunResult<unknown>): string[] {
    return this.#lastFrames({ type: "finish", finishReason: status === "paused" ? "tool-calls" : "stop" });
  }

  failure({ message }: Failure): string[] {
    return this.#lastFrames({ type: "error", errorText: message });
  }

  /** Version 6 has no chunk for an answer, and fails on one that it does not know. */
  #write(updates: readonly Update[]): Chunk[] {
    const isSent = (update: Update): boolean =>
      update.kind === "question" ? !this.#approved.has(update.call.id) : update.kind !== "answer";
    return this.#writer.write(updates.filter(isSent));
  }

  #lastFrames(last: object): string[] {
    return [...this.#frames([...this.#writer.write(this.#narrator.end()), ...this.#writer.end(), last]), DONE];
  }

  #frames(chunks: readonly object[]): string[] {
    return [...this.#opening.splice(0), ...chunks].map((chunk) => JSON.stringify(chunk));
  }
}

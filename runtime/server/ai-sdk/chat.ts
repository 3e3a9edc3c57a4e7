import type { Event } from "../../core/event.js";
import type { Approval } from "../../turn/plan-turn.js";
import type { RunResult } from "../../turn/run-turn.js";
import { type Conversation, storedEvents, turnsIn } from "../conversation/conversation.js";
import { Narrator } from "../conversation/narrator.js";
import { eventStream, type StreamFormat } from "../event-stream.js";
import type { Exchange } from "../exchange.js";
import type { Failure } from "../failure.js";
import { ChunkWriter, replyIdOf } from "./chunks.js";
import { chatRequest } from "./request.js";

const HEADERS = { "x-vercel-ai-ui-message-stream": "v1" };
const DONE = "[DONE]";

/** One turn, as the assistant's message. */
export async function chat(exchange: Exchange): Promise<Response> {
  const { conversation, run } = await chatRequest(exchange);
  const reply = new Reply(conversation, run.messageId);
  const approvals = run.approvals && (await reply.resumeWith(run.approvals));
  return eventStream(exchange, (signal) => exchange.run(conversation.runner, { ...run, approvals }, signal), reply);
}

class Reply implements StreamFormat {
  readonly headers = HEADERS;
  readonly #conversation: Conversation;
  readonly #narrator: Narrator;
  readonly #writer = new ChunkWriter();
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
    this.#opening = this.#opening.concat(this.#writer.write(told.filter(({ kind }) => kind !== "answer")));
    return fresh.length > 0 ? fresh : approvals;
  }

  async event(event: Event): Promise<string[]> {
    return this.#frames(this.#writer.write(await this.#narrator.tell(event)));
  }

  result({ status }: RunResult<unknown>): string[] {
    return this.#lastFrames({ type: "finish", finishReason: status === "paused" ? "tool-calls" : "stop" });
  }

  failure({ message }: Failure): string[] {
    return this.#lastFrames({ type: "error", errorText: message });
  }

  #lastFrames(last: object): string[] {
    return [...this.#frames([...this.#writer.write(this.#narrator.end()), ...this.#writer.end(), last]), DONE];
  }

  #frames(chunks: readonly object[]): string[] {
    return [...this.#opening.splice(0), ...chunks].map((chunk) => JSON.stringify(chunk));
  }
}

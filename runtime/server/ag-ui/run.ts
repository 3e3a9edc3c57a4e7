import type { Event } from "../../core/event.js";
import type { Approval } from "../../turn/plan-turn.js";
import type { RunResult } from "../../turn/run-turn.js";
import { outputAsJson } from "../../values/standard/json-form.js";
import { type Conversation, pastTurns } from "../conversation/conversation.js";
import { Narrator } from "../conversation/narrator.js";
import { eventStream, framesBody, type StreamFormat } from "../event-stream.js";
import type { Exchange } from "../exchange.js";
import { type Failure, HttpError } from "../failure.js";
import { slicedResponse, storedResponse } from "../sliced-response.js";
import { framesOf, outcomeOf, patchOf } from "./frames.js";
import { runInput } from "./request.js";
import { runError } from "./run-error.js";
import { snapshotOf } from "./snapshot.js";

/** One turn, as a run of the protocol. */
export async function run(exchange: Exchange): Promise<Response> {
  const { conversation, runId, run: request } = await runInput(exchange);
  const frames = new RunFrames(conversation, runId);
  if (!request) return storedResponse(exchange, async () => framesBody(await frames.wholeThread()));
  if (request.approvals) await frames.resumeWith(request.approvals);
  try {
    return await eventStream(exchange, (signal) => exchange.run(conversation.runner, request, signal), frames);
  } catch (error) {
    // The protocol wants an answer that fits no interrupt to be refused within a run.
    if (!request.approvals || !(error instanceof HttpError) || error.status !== 400) throw error;
    return slicedResponse(exchange, framesBody(new RunFrames(conversation, runId).failure(error)));
  }
}

class RunFrames implements StreamFormat {
  readonly #conversation: Conversation;
  readonly #ids: { readonly threadId: string; readonly runId: string };
  readonly #narrator: Narrator;
  /** They go out with the first event, once the request is known to be taken. */
  #opening: object[];
  #hasSentState = false;

  constructor(conversation: Conversation, runId: string) {
    this.#conversation = conversation;
    this.#ids = { threadId: conversation.key.sessionId, runId };
    this.#narrator = new Narrator(conversation);
    this.#opening = [{ type: "RUN_STARTED", ...this.#ids }];
  }

  /** Goes on from what the client was shown of the paused turn. */
  async resumeWith(approvals: readonly Approval[]): Promise<void> {
    for (const event of (await pastTurns(this.#conversation)).at(-1)?.events ?? [])
      this.#narrator.tellWithoutFiles(event);
    const told = this.#narrator.tellAnswers(Object.fromEntries(approvals.map(({ id, approved }) => [id, approved])));
    this.#opening = this.#opening.concat(told.flatMap(framesOf));
  }

  async event(event: Event): Promise<string[]> {
    const { stateDelta, rewindBeforeInvocationId } = event.actions;
    // The request's own state is stored after its rewind, so the snapshot waits for the next event.
    if (rewindBeforeInvocationId !== undefined) return [];
    const state = await this.#stateFrames(stateDelta);
    return this.#frames([...state, ...(await this.#narrator.tell(event)).flatMap(framesOf)]);
  }

  async result({ pending, output }: RunResult<unknown>): Promise<string[]> {
    const result = pending.length > 0 ? undefined : (outputAsJson(output) ?? undefined);
    const finished = { type: "RUN_FINISHED", ...this.#ids, result, outcome: outcomeOf(pending) };
    return this.#frames([...(await this.#stateFrames({})), ...this.#narrator.end().flatMap(framesOf), finished]);
  }

  failure(failure: Failure): string[] {
    return this.#frames([...this.#narrator.end().flatMap(framesOf), runError(failure)]);
  }

  /** A run that does nothing, and tells how the thread stands. */
  async wholeThread(): Promise<string[]> {
    const { messages, pending } = await snapshotOf(this.#conversation);
    const finished = { type: "RUN_FINISHED", ...this.#ids, outcome: outcomeOf(pending) };
    return this.#frames([...(await this.#stateFrames({})), { type: "MESSAGES_SNAPSHOT", messages }, finished]);
  }

  /** Each run begins with a snapshot, which puts right whatever the client has changed and may not. */
  async #stateFrames(delta: Event["actions"]["stateDelta"]): Promise<object[]> {
    const patch = patchOf(delta);
    if (this.#hasSentState) return patch.length > 0 ? [{ type: "STATE_DELTA", delta: patch }] : [];
    this.#hasSentState = true;
    const { runner, key } = this.#conversation;
    return [{ type: "STATE_SNAPSHOT", snapshot: await runner.sessions.state(key) }];
  }

  #frames(frames: readonly object[]): string[] {
    return [...this.#opening.splice(0), ...frames].map((frame) => JSON.stringify(frame));
  }
}

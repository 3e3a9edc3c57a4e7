import type { Event } from "../../../core/event.js";
import type { Approval } from "../../../turn/plan-turn.js";
import type { RunResult } from "../../../turn/run-turn.js";
import { outputAsJson } from "../../../values/standard/json-form.js";
import type { Exchange } from "../../exchange.js";
import { type Failure, HttpError } from "../../failure.js";
import { eventStream, framesBody, type StreamFormat } from "../../response/event-stream.js";
import { slicedResponse, storedResponse } from "../../response/sliced-response.js";
import type { Conversation } from "../conversation/conversation.js";
import { Narrator } from "../conversation/narrator.js";
import { framesOf, outcomeOf, patchOf } from "./frames.js";
import { type PlannedRun, planRun, type RunInput, runInput } from "./request.js";
import { ResumeError } from "./resume.js";
import { runError } from "./run-error.js";
import { snapshotOf } from "./snapshot.js";

/** One turn, as a run of the protocol. */
export async function run(exchange: Exchange): Promise<Response> {
  const input = await runInput(exchange);
  try {
    return await respond(input, await planRun(input));
  } catch (error) {
    if (!(error instanceof ResumeError)) throw error;
    return slicedResponse(exchange, framesBody(await new RunFrames(input).failure(error)));
  }
}

async function respond(input: RunInput, planned: PlannedRun | undefined): Promise<Response> {
  const { exchange, runner } = input.conversation;
  const frames = new RunFrames(input);
  if (!planned) return storedResponse(exchange, async () => framesBody(await frames.wholeThread()));
  const { request, resumed } = planned;
  if (resumed) frames.resumeWith(resumed.approvals, resumed.events);
  try {
    return await eventStream(exchange, (signal) => exchange.run(runner, request, signal), frames);
  } catch (error) {
    if (!request.approvals || !(error instanceof HttpError) || error.status !== 400) throw error;
    // The same answers may have come twice at once, which makes these a replay.
    if (await planRun(input)) throw new ResumeError(error.message);
    return respond(input, undefined);
  }
}

class RunFrames implements StreamFormat {
  readonly #conversation: Conversation;
  readonly #ids: { readonly threadId: string; readonly runId: string };
  readonly #narrator: Narrator;
  /** They go out with the first event, once the request is known to be taken. */
  #opening: object[];
  #hasSentState = false;

  constructor({ conversation, runId }: RunInput) {
    this.#conversation = conversation;
    this.#ids = { threadId: conversation.key.sessionId, runId };
    this.#narrator = new Narrator(conversation);
    this.#opening = [{ type: "RUN_STARTED", ...this.#ids }];
  }

  /** Goes on from what the client was shown of the paused turn. */
  resumeWith(approvals: readonly Approval[], events: readonly Event[]): void {
    for (const event of events) this.#narrator.tellWithoutFiles(event);
    const told = this.#narrator.tellAnswers(approvals);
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

  /** A run that began has stored its message, from which the next request is taken to have seen its state. */
  async failure(failure: Failure): Promise<string[]> {
    const state = failure.status < 500 ? [] : await this.#stateFrames({}).catch(() => []);
    return this.#frames([...state, ...this.#narrator.end().flatMap(framesOf), runError(failure)]);
  }

  /** A run that does nothing, and tells how the thread stands. */
  async wholeThread(): Promise<string[]> {
    const { state, messages, pending } = await snapshotOf(this.#conversation);
    const finished = { type: "RUN_FINISHED", ...this.#ids, outcome: outcomeOf(pending) };
    return this.#frames([
      { type: "STATE_SNAPSHOT", snapshot: state },
      { type: "MESSAGES_SNAPSHOT", messages },
      finished,
    ]);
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

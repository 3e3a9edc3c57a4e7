import { randomUUID } from "node:crypto";
import { AdkError, refusal } from "../core/error.js";
import { type Event, USER } from "../core/event.js";
import type { BackgroundOptions, RunKey, RunQueue } from "../core/run.js";
import { scopeOf } from "../core/state.js";
import type { SessionLog } from "../session/session-log.js";
import type { TurnRequest } from "../turn/plan-turn.js";
import { recordRequest, takeState } from "../turn/record-request.js";
import { record } from "../turn/records.js";
import { type RunResult, runTurn } from "../turn/run-turn.js";
import type { Held, SessionHolder } from "../turn/session-holder.js";
import type { Attempt } from "./attempt.js";
import { cancelledById } from "./attempts.js";
import { continuationOf } from "./continuation.js";

export interface DurableRequest extends TurnRequest, BackgroundOptions {
  readonly state?: object | undefined;
  readonly stream: boolean;
  readonly background?: boolean | undefined;
}

/** A request that has been stored. */
export interface Accepted {
  readonly key: RunKey;
  readonly isBackground: boolean;
  /** The run's events so far, the request last, and how many the session has. */
  readonly events: readonly Event[];
  readonly known: number;
}

/** Stores a request, tells `onAccepted`, and runs it, unless it is for a queue. */
export async function beginRun(
  holder: SessionHolder,
  held: Held,
  attempt: Attempt,
  {
    request,
    queue,
    onAccepted,
  }: { request: DurableRequest; queue: RunQueue | undefined; onAccepted(accepted: Accepted): void },
): Promise<RunResult<unknown> | undefined> {
  const { runId = randomUUID(), message, state = {}, stream } = request;
  const before = held.cached.log;
  if (message !== undefined && before.runStarts.has(runId))
    throw refuse(`a run that is not durable has the id ${JSON.stringify(runId)}`);
  const planned = await holder.plan(held, { ...request, runId }, attempt.sink);
  const { turn, log } = planned;
  const key = { ...held.key, runId: turn.invocationId };
  if (key.runId !== (request.runId ?? key.runId))
    throw refuse(`these calls wait in the run ${JSON.stringify(key.runId)}`);
  const isBackground = request.background === true || (message === undefined && log.durableRun?.isBackground === true);
  const isQueued = isBackground && queue !== undefined;
  const temporary = isQueued && Object.keys(state).find((name) => scopeOf(name) === "temp");
  if (temporary)
    throw refuse(`the state key ${JSON.stringify(temporary)} is never stored, so it cannot reach a worker`);

  const invocation = holder.invoke(held, planned, { stream, sink: attempt.sink, durability: attempt });
  const actions = takeState(invocation, turn, state);
  actions.run = {
    start: { agent: turn.agent.name, scopes: turn.scopes && [...turn.scopes], stream, isBackground, isQueued },
  };
  // The queue comes first, so that no stored run is without a worker. That worker waits for this session.
  if (isQueued) await queue.add(key, before.stored.length);
  await recordRequest(invocation, turn, actions);
  if (!isQueued) attempt.goLive(key.runId, log);
  onAccepted({ key, isBackground, events: log.stored.slice(log.runStarts.get(key.runId)), known: log.stored.length });
  return isQueued ? undefined : runTurn(invocation, turn, attempt.cancellation);
}

/** Goes on with the log's durable run. One that is cancelled only has that recorded, and may be paused. */
export async function continueRun(
  holder: SessionHolder,
  held: Held,
  attempt: Attempt,
  isCancelled: boolean,
): Promise<RunResult<unknown>> {
  const { log } = held.cached;
  const { turn, stream, pending, doubts } = continuationOf(log, holder.agent, holder.agents);
  const invocation = holder.invoke(held, { turn, log }, { stream, pending, sink: attempt.sink, durability: attempt });
  attempt.goLive(turn.invocationId, log, doubts);
  if (isCancelled) {
    attempt.cancellation.cancel(cancelledById());
    if (log.pause) await record(invocation, USER, { actions: { toolConfirmations: denialsOf(log) } });
    return runTurn(invocation, { ...turn, failure: attempt.cancellation.signal.reason }, attempt.cancellation);
  }
  if (!turn.failure) await record(invocation, turn.agent.name, { actions: { run: { attempt: true } } });
  return runTurn(invocation, turn, attempt.cancellation);
}

function denialsOf({ pause }: SessionLog): Record<string, boolean> {
  return Object.fromEntries(Object.keys(pause?.actions.requestedToolConfirmations ?? {}).map((id) => [id, false]));
}

export function refuse(message: string): AdkError {
  return refusal(new AdkError("session", message));
}

import type { FunctionCall, Part } from "../../core/content.js";
import type { EventDraft, PendingCall, Steering } from "../../core/event.js";
import type { Position, PositionOf } from "../../core/position.js";
import { jsonBytesUpTo } from "../../session/history/shorten.js";
import { emptyActions } from "../../session/new-event.js";
import { closingDraft, NOT_RUN } from "../../session/unanswered.js";
import { TRANSFER_TOOL } from "../../tools/built-in.js";
import type { AgentRun } from "../../turn/agent-run.js";
import type { Outcome } from "../../turn/outcome.js";
import { flushWrites } from "../../turn/writing-context.js";
import { getOwn, setOwn } from "../../values/json.js";
import { startAll } from "../start-all.js";
import { publishingEarly, type StartCall } from "./early-results.js";
import { type CallResult, type FinishedCall, runCall } from "./tool-call.js";
import type { Offer } from "./toolbox.js";

const EVENT_BYTES = 2 ** 20;

/** Runs one turn's calls at once, and publishes their results in order. No outcome means that the model speaks next. */
export async function dispatchCalls(
  run: AgentRun,
  offer: Offer,
  calls: readonly FunctionCall[],
  resume?: PositionOf<"calls">,
): Promise<Outcome | undefined> {
  const refreshed = run.invocation.refreshSharedState();
  if (refreshed) await refreshed;
  run.surroundings.cancellation.throwIfCancelled();
  if (!resume && run.isHandingOver) return pause(run, [], {});
  if (calls.length > 1) run.surroundings.cancellation.share();
  const steering: Steering = { ...resume?.steering };
  const begin: StartCall = (call) => runCall(run, offer, call, getOwn(resume?.inner, call.id));
  const start = calls.length > 1 ? timing(begin) : begin;
  const results =
    run.invocation.durability && calls.length > 1
      ? await publishingEarly(calls, start, (finished) => publish(run, finished, steering, false))
      : await startAll(calls, start);
  const finished = results.filter((result) => result.kind === "finished");
  const waits = finished.length < results.length;
  await publish(run, finished, steering, !waits);
  return waits ? pause(run, results, steering) : run.follow(steering);
}

function timing(start: StartCall): StartCall {
  return (call) => {
    const began = Date.now();
    const timed = (result: CallResult): CallResult =>
      result.kind === "finished" ? Object.assign(result, { seconds: (Date.now() - began) / 1000 }) : result;
    const started = start(call);
    return started instanceof Promise ? started.then(timed) : timed(started);
  };
}

export function standAmongCalls(run: AgentRun, steering: Steering): void {
  run.stand({ kind: "calls", turns: run.turns, since: run.since, steering });
}

/** Adds what these calls ask for to `steering`, and stores their results. */
async function publish(
  run: AgentRun,
  finished: readonly FinishedCall[],
  steering: Steering,
  areLast: boolean,
): Promise<void> {
  for (const call of finished) steer(steering, call);
  // An escalation wins, so the log must not show a transfer for the next turn to follow.
  if (steering.escalate) delete steering.transferToAgent;
  standAmongCalls(run, { ...steering });
  const groups = groupsOf(finished);
  // Steering takes effect only with the turn's last result, so only that event shows it.
  for (const group of groups) await run.emit(resultsEvent(group, areLast && group === groups.at(-1) ? steering : {}));
}

/** Goes on with the calls that had no result when the run paused. */
export function resumeCalls(run: AgentRun, offer: Offer, resume: PositionOf<"calls">): Promise<Outcome | undefined> {
  return dispatchCalls(run, offer, run.invocation.log.openCalls.madeBy(run), resume);
}

/** Gives a result to the calls that this agent left when it was stopped earlier in the invocation. */
export async function closeAbandonedCalls(run: AgentRun): Promise<void> {
  const { log } = run.invocation;
  const calls = log.openCalls.madeBy(run);
  if (calls.length > 0) await run.emit(closingDraft(calls, (id) => log.whyNoResult(id, NOT_RUN)));
}

function steer(steering: Steering, call: FinishedCall): void {
  const { transferToAgent, escalate, skipSummarization } = call.context.actions;
  if (escalate) steering.escalate = true;
  if (skipSummarization) steering.skipSummarization = true;
  if (transferToAgent === undefined) return;
  steering.transferToAgent ??= transferToAgent;
  if (steering.transferToAgent !== transferToAgent && call.result.name === TRANSFER_TOOL) {
    call.result.response = { error: `this turn already transfers to ${steering.transferToAgent}` };
  }
}

/** The results of each event. An event is written out in one step, so large results are spread over several. */
function groupsOf(finished: readonly FinishedCall[]): (readonly FinishedCall[])[] {
  if (finished.length === 1) return [finished];
  const groups: FinishedCall[][] = [];
  let room = 0;
  for (const call of finished) {
    const media = call.attachments.reduce((sum, { inlineData }) => sum + (inlineData?.data.length ?? 0), 0);
    const bytes = media + jsonBytesUpTo(call.result.response, EVENT_BYTES);
    if (bytes > room) {
      groups.push([]);
      room = EVENT_BYTES;
    }
    groups.at(-1)?.push(call);
    room -= bytes;
  }
  return groups;
}

export function resultsEvent(finished: readonly FinishedCall[], steering: Steering): EventDraft {
  const actions = Object.assign(emptyActions(), steering);
  const parts: Part[] = finished.map(({ result }) => ({ functionResponse: result }));
  const draft: EventDraft = { content: { role: "tool", parts }, actions };
  for (const { context, attachments, result, failure, inner, stillRunning, seconds } of finished) {
    if (inner?.all().some((record) => record.failure === "threw"))
      actions.threwWithin = [...(actions.threwWithin ?? []), result.id];
    inner?.flushInto(actions);
    if (failure) {
      actions.failedCalls ??= {};
      setOwn(actions.failedCalls, result.id, failure);
    }
    if (seconds !== undefined) {
      actions.callSeconds ??= {};
      setOwn(actions.callSeconds, result.id, seconds);
    }
    flushWrites(context, actions);
    parts.push(...attachments);
    if (stillRunning) draft.longRunningToolIds = [...(draft.longRunningToolIds ?? []), result.id];
  }
  return draft;
}

export function pause(run: AgentRun, results: readonly CallResult[], steering: Steering): Outcome {
  const pending: PendingCall[] = [];
  const inner: Record<string, Position> = {};
  for (const result of results) {
    if (result.kind === "finished") continue;
    pending.push(...result.pending);
    if (result.position) inner[result.id] = result.position;
  }
  return {
    kind: "paused",
    pending,
    position: { kind: "calls", agent: run.agentName, turns: run.turns, since: run.since, steering, inner },
  };
}

import type { Answer } from "../core/context.js";
import { AdkError, isAdkError, messageOf, setFailureId, withoutRefusal } from "../core/error.js";
import type { Event, PendingCall } from "../core/event.js";
import type { Json } from "../core/json.js";
import { type RunUsage, totalUsage } from "../core/usage.js";
import { memoryEntriesOf } from "../session/memory-entries.js";
import { LOST, NOT_RUN } from "../session/unanswered.js";
import { withoutSecrets } from "../values/secrets/error-secrets.js";
import { secretsIn } from "../values/secrets/local-secrets.js";
import { describeFailure } from "../values/secrets/redaction.js";
import { AgentRun, type Surroundings } from "./agent-run.js";
import type { Cancellation } from "./cancellation.js";
import type { Invocation } from "./invocation.js";
import { LastAnswer } from "./last-answer.js";
import type { Paused, Settled } from "./outcome.js";
import type { Turn } from "./plan-turn.js";
import { closeOpenCalls, record } from "./records.js";

export interface RunResult<Output = Json> extends Answer<Output> {
  readonly status: "done" | "paused";
  /** The calls that wait for approval. */
  readonly pending: readonly PendingCall[];
  /** What every agent used in this run. After a pause it starts from zero, so that results can be added up. */
  readonly usage: RunUsage;
}

/**
 * Runs a turn whose request is stored. However it ends, each call in the log has a result or waits for approval, unless
 * it is a durable run that another process is to go on with.
 */
export async function runTurn(
  invocation: Invocation,
  turn: Turn,
  cancellation: Cancellation,
): Promise<RunResult<unknown>> {
  const { log, pausedCode, session, durability } = invocation;
  const start = log.events.length;
  const usage = (): RunUsage => totalUsage(log.events.slice(start));
  const answer = new LastAnswer(log.events.slice(log.turnStart), undefined);
  const surroundings = { cancellation, branch: undefined, isolation: undefined, inLoop: false, enclosing: [], answer };
  try {
    const outcome = await runRoot(invocation, turn, surroundings);
    if (outcome.kind === "paused") {
      cancellation.throwIfCancelled();
      if (durability?.isHandingOver) throw await recordHandOver(invocation, outcome);
      await recordPause(invocation, outcome);
      return { status: "paused", ...answer.parsed, pending: structuredClone(outcome.pending), usage: usage() };
    }
    await closeUnfinishedCalls(invocation);
    if (durability) await record(invocation, turn.agent.name, { actions: { run: { end: "done" } } });
  } catch (thrown) {
    const error = withoutSecrets(thrown, secretsIn(invocation.locals));
    // If the store is what failed, it takes no record of that, and the caller is told the first error.
    if (!durability || !isPassing(error))
      await recordFailure(invocation, turn.agent.name, error, cancellation.cancelled).catch(() => {});
    throw withoutRefusal(error);
  } finally {
    for (const work of invocation.atEnd.values()) await work();
    await pausedCode.discardEnded(session.images, log.openCalls).catch((error: unknown) => {
      process.emitWarning(`code that no longer waits could not be removed from the store: ${messageOf(error)}`);
    });
  }
  await remember(invocation);
  return { status: "done", ...answer.parsed, pending: [], usage: usage() };
}

/** A call that paused only to let other code finish has nobody to ask, so the turn goes on from there by itself. */
async function runRoot(invocation: Invocation, turn: Turn, surroundings: Surroundings): Promise<Settled> {
  for (let position = turn.resume; ; ) {
    invocation.pausedCode.standAt(position);
    if (turn.failure) throw turn.failure;
    const outcome = await new AgentRun(invocation, turn.agent, surroundings, position).start();
    if (outcome.kind !== "paused" || outcome.pending.length > 0 || invocation.durability?.isHandingOver) return outcome;
    position = outcome.position;
  }
}

async function recordPause(invocation: Invocation, { position, pending }: Paused): Promise<void> {
  const { scopes, log, durability } = invocation;
  await record(invocation, pending[0]?.agent ?? position.agent, {
    actions: {
      requestedToolConfirmations: Object.fromEntries(pending.map((call) => [call.id, call])),
      resume: scopes ? { position, scopes: [...scopes] } : { position },
      ...(durability && { run: { end: "paused" } }),
    },
  });
  // A copy, so that nothing changes what will run. Not awaited, since a caller may answer before it reads on.
  void invocation.sink(structuredClone(log.pause as Event));
}

/** Resolves to the error that tells the caller so. */
async function recordHandOver(invocation: Invocation, { position, pending }: Paused): Promise<AdkError> {
  await record(invocation, position.agent, { actions: { resume: { position }, run: { handOver: pending } } });
  return interrupted();
}

export function interrupted(): AdkError {
  return new AdkError("agent", "this process has stopped, and the run is not over", { code: "interrupted" });
}

/** Whether the failure is this process's or the store's, so that a durable run can go on later. */
function isPassing(error: unknown): boolean {
  return isAdkError(error) && (error.code === "interrupted" || error.code === "unavailable");
}

function closeUnfinishedCalls(invocation: Invocation): Promise<void> {
  return closeOpenCalls(invocation, (id) => (invocation.durability?.doubtAbout(id) ? LOST : NOT_RUN));
}

/** The event is not handed to the caller, who gets the error itself. */
async function recordFailure(invocation: Invocation, agent: string, error: unknown, cancelled: boolean): Promise<void> {
  await closeUnfinishedCalls(invocation);
  const { kind = "agent", code } = isAdkError(error) ? error : {};
  const actions = invocation.durability ? ({ run: { end: cancelled ? "cancelled" : "failed", code } } as const) : {};
  const errorMessage = describeFailure(error, invocation.secrets());
  await record(invocation, agent, { errorCode: cancelled ? "cancelled" : kind, errorMessage, actions });
  setFailureId(error, (invocation.log.events.at(-1) as Event).id);
}

/** The turn's events are committed, so it stands even if memory cannot take it. */
async function remember({ log, store, key }: Invocation): Promise<void> {
  const entries = memoryEntriesOf(log.events.slice(log.turnStart), key.sessionId);
  try {
    await store.memory.add(key, entries);
  } catch (error) {
    process.emitWarning(`a finished turn could not be added to memory: ${messageOf(error)}`);
  }
}

import { functionCallsOf } from "../core/content.js";
import type { Answer } from "../core/context.js";
import { AdkError, isAdkError, messageOf, refusal, refusing, setFailureId, withoutRefusal } from "../core/error.js";
import { type Event, type EventDraft, type PendingCall, USER } from "../core/event.js";
import type { Json } from "../core/json.js";
import { scopeOf } from "../core/state.js";
import { type RunUsage, totalUsage } from "../core/usage.js";
import { ArtifactView } from "../session/artifact-view.js";
import { memoryEntriesOf } from "../session/memory-entries.js";
import { createEvent, emptyActions } from "../session/new-event.js";
import { StateView } from "../session/state-view.js";
import { closingDraft, DENIED, LOST, NOT_RUN, type NoResult } from "../session/unanswered.js";
import { describeFailure } from "../values/redaction.js";
import { AgentRun, type Surroundings } from "./agent-run.js";
import type { Cancellation } from "./cancellation.js";
import type { Invocation } from "./invocation.js";
import { LastAnswer } from "./last-answer.js";
import type { Paused, Settled } from "./outcome.js";
import type { Turn } from "./plan-turn.js";

export interface RunResult<Output = Json> extends Answer<Output> {
  readonly status: "done" | "paused";
  /** The calls that wait for approval. */
  readonly pending: readonly PendingCall[];
  /** What every agent used in this run. After a pause it starts from zero, so that results can be added up. */
  readonly usage: RunUsage;
}

/** Runs one turn in a session that is held. However it ends, each call in the log has a result or waits for approval. */
export async function runTurn(
  invocation: Invocation,
  turn: Turn,
  state: object,
  cancellation: Cancellation,
): Promise<RunResult<unknown>> {
  const { log, pausedCode, session } = invocation;
  const start = log.events.length;
  const usage = (): RunUsage => totalUsage(log.events.slice(start));
  pausedCode.standAt(log.pause?.actions.resume?.position);
  await recordRequest(invocation, turn, state);
  const answer = new LastAnswer(log.events.slice(log.turnStart), undefined);
  const surroundings = { cancellation, branch: undefined, isolation: undefined, inLoop: false, enclosing: [], answer };
  try {
    const outcome = await runRoot(invocation, turn, surroundings);
    if (outcome.kind === "paused") {
      cancellation.throwIfCancelled();
      await recordPause(invocation, outcome);
      return { status: "paused", ...answer.parsed, pending: structuredClone(outcome.pending), usage: usage() };
    }
    await closeOpenCalls(invocation, () => NOT_RUN);
  } catch (error) {
    // If the store is what failed, it takes no record of that, and the caller is told the first error.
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
    const outcome = await new AgentRun(invocation, turn.agent, surroundings, position).start();
    if (outcome.kind !== "paused" || outcome.pending.length > 0) return outcome;
    position = outcome.position;
  }
}

/** The answers to a pause are stored before any approved call runs, so that none can run twice. */
async function recordRequest(invocation: Invocation, turn: Turn, state: object): Promise<void> {
  const { log } = invocation;
  const given = refusing(() => StateView.setting(invocation.state, state));
  const missing = invocation.state.missingKeys().filter((key) => !turn.resume || scopeOf(key) !== "temp");
  if (missing.length > 0) throw refusal(new AdkError("session", `required state is missing: ${missing.join(", ")}`));

  const actions = emptyActions();
  given.flushInto(actions);
  const { resume, confirmations, messageId } = turn;
  if (turn.rewind) await turn.rewind();
  if (resume) return record(invocation, USER, { actions: { ...actions, toolConfirmations: confirmations ?? {} } });
  if (turn.userContent.parts.some((part) => part.inlineData) && showsArtifacts(invocation.agents)) {
    const { saveAttachments } = await import("../session/attachments.js");
    const artifacts = new ArtifactView(invocation.store.artifacts, invocation.key);
    invocation.userContent = await saveAttachments(turn.userContent, artifacts);
    artifacts.flushInto(actions);
  }
  if (confirmations) await record(invocation, USER, { actions: { toolConfirmations: confirmations } });
  await closeOpenCalls(invocation, (id) => (confirmations || log.confirmations.get(id) === false ? DENIED : LOST));
  const draft: EventDraft = { content: invocation.userContent, actions };
  if (messageId !== undefined) draft.messageId = messageId;
  await record(invocation, USER, draft);
}

function showsArtifacts(agents: Invocation["agents"]): boolean {
  return [...agents.values()].some(({ knownTools = [] }) => knownTools.some(({ sandbox }) => sandbox?.artifacts));
}

async function recordPause(invocation: Invocation, { position, pending }: Paused): Promise<void> {
  const { scopes, log } = invocation;
  await record(invocation, pending[0]?.agent ?? position.agent, {
    actions: {
      requestedToolConfirmations: Object.fromEntries(pending.map((call) => [call.id, call])),
      resume: scopes ? { position, scopes: [...scopes] } : { position },
    },
  });
  // A copy, so that nothing changes what will run. Not awaited, since a caller may answer before it reads on.
  void invocation.sink(structuredClone(log.pause as Event));
}

/** The event is not handed to the caller, who gets the error itself. */
async function recordFailure(invocation: Invocation, agent: string, error: unknown, cancelled: boolean): Promise<void> {
  await closeOpenCalls(invocation, () => NOT_RUN);
  const kind = isAdkError(error) ? error.kind : "agent";
  const errorMessage = describeFailure(error, invocation.secrets());
  await record(invocation, agent, { errorCode: cancelled ? "cancelled" : kind, errorMessage });
  setFailureId(error, (invocation.log.events.at(-1) as Event).id);
}

function record(invocation: Invocation, agentName: string, draft: EventDraft): Promise<void> {
  const author = { agentName, branch: undefined, isolationScope: undefined };
  return invocation.commit(createEvent(invocation.id, author, draft));
}

async function closeOpenCalls(invocation: Invocation, reasonFor: (id: string) => NoResult): Promise<void> {
  const { log } = invocation;
  const askedIn = new Set(Array.from(log.openCalls.values(), ({ event }) => event));
  for (const { invocationId, author, branch, isolationScope, content } of askedIn) {
    const calls = functionCallsOf(content).filter(({ id }) => log.openCalls.has(id));
    const draft = closingDraft(calls, (id) => log.whyNoResult(id, reasonFor(id)));
    const event = createEvent(invocationId, { agentName: author, branch, isolationScope }, draft);
    await invocation.commit(event);
    void invocation.sink(event);
  }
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

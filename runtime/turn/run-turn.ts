import { type Part, textOf } from "../core/content.js";
import type { Answer } from "../core/context.js";
import { AdkError, refusal, refusing, withoutRefusal } from "../core/error.js";
import {
  type Event,
  type EventActions,
  type EventDraft,
  isFinalResponse,
  type PendingCall,
  USER,
} from "../core/event.js";
import type { Json } from "../core/json.js";
import { scopeOf } from "../core/state.js";
import { createEvent, emptyActions } from "../session/new-event.js";
import { StateView } from "../session/state-view.js";
import { DENIED, NOT_RUN, UNKNOWN } from "../session/unanswered.js";
import { AgentRun } from "./agent-run.js";
import type { Cancellation } from "./cancellation.js";
import type { Invocation } from "./invocation.js";
import { LastAnswer } from "./last-answer.js";
import type { Paused } from "./outcome.js";
import type { Turn } from "./plan-turn.js";

export interface RunResult<Output = Json> extends Answer<Output> {
  readonly status: "done" | "paused";
  /** The calls that wait for approval. */
  readonly pending: readonly PendingCall[];
}

/** Runs one turn in a session that is held. However it ends, each call in the log has a result or waits for approval. */
export async function runTurn(
  invocation: Invocation,
  turn: Turn,
  state: object,
  cancellation: Cancellation,
): Promise<RunResult> {
  await recordRequest(invocation, turn, state);
  const answer = new LastAnswer(invocation.log.events.slice(invocation.log.turnStart), undefined);
  const surroundings = { cancellation, branch: undefined, isolation: undefined, inLoop: false, answer };
  try {
    const outcome = await new AgentRun(invocation, turn.agent, surroundings, turn.resume).start();
    if (outcome.kind === "paused") {
      cancellation.throwIfCancelled();
      await recordPause(invocation, outcome);
      return { status: "paused", ...answer.value, pending: structuredClone(outcome.pending) };
    }
  } catch (error) {
    throw withoutRefusal(error);
  } finally {
    await endTurn(invocation);
  }
  await remember(invocation);
  return { status: "done", ...answer.value, pending: [] };
}

async function endTurn(invocation: Invocation): Promise<void> {
  try {
    if (!invocation.log.pause) await closeOpenCalls(invocation, () => NOT_RUN);
  } finally {
    for (const work of invocation.atEnd.values()) await work();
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
  if (turn.resume) return record(invocation, USER, {}, { ...actions, toolConfirmations: turn.confirmations ?? {} });
  if (turn.confirmations)
    await record(invocation, USER, {}, { ...emptyActions(), toolConfirmations: turn.confirmations });
  await closeOpenCalls(invocation, (id) =>
    turn.confirmations || log.confirmations.get(id) === false ? DENIED : UNKNOWN,
  );
  await record(invocation, USER, { content: turn.userContent }, actions);
}

async function recordPause(invocation: Invocation, { position, pending }: Paused): Promise<void> {
  const { scopes, log } = invocation;
  await record(
    invocation,
    pending[0]?.agent ?? position.agent,
    {},
    {
      ...emptyActions(),
      requestedToolConfirmations: Object.fromEntries(pending.map((call) => [call.id, call])),
      resume: scopes ? { position, scopes: [...scopes] } : { position },
    },
  );
  // A copy, so that nothing changes what will run. Not awaited, since a caller may answer before it reads on.
  void invocation.sink(structuredClone(log.pause as Event));
}

function record(invocation: Invocation, agentName: string, draft: EventDraft, actions: EventActions): Promise<void> {
  const author = { agentName, branch: undefined, isolationScope: undefined };
  return invocation.commit(createEvent(invocation.id, author, draft, actions));
}

/** Providers refuse a history in which a call has no result. */
async function closeOpenCalls(invocation: Invocation, reasonFor: (id: string) => string): Promise<void> {
  if (invocation.log.openCalls.size === 0) return;
  const results = new Map<Event, Part[]>();
  for (const { call, event } of invocation.log.openCalls.values()) {
    const parts = results.get(event) ?? [];
    parts.push({ functionResponse: { id: call.id, name: call.name, response: { error: reasonFor(call.id) } } });
    results.set(event, parts);
  }
  for (const [{ invocationId, author, branch, isolationScope }, parts] of results) {
    const caller = { agentName: author, branch, isolationScope };
    const ids = parts.flatMap(({ functionResponse }) => functionResponse?.id ?? []);
    const failedCalls = Object.fromEntries(
      ids.map((id) => [id, reasonFor(id) === UNKNOWN ? "lost" : "not_run"] as const),
    );
    const event = createEvent(
      invocationId,
      caller,
      { content: { role: "tool", parts } },
      { ...emptyActions(), failedCalls },
    );
    await invocation.commit(event);
    void invocation.sink(event);
  }
}

function remember({ log, store, key }: Invocation): Promise<void> {
  const said = log.events.slice(log.turnStart).filter((event) => event.author === USER || isFinalResponse(event));
  const entries = said.map(({ author, content, timestamp }) => ({
    sessionId: key.sessionId,
    author,
    text: textOf(content),
    timestamp,
  }));
  return store.memory.add(
    key,
    entries.filter(({ text }) => text !== ""),
  );
}

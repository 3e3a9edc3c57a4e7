import type { Agent } from "../core/agent.js";
import { functionCallsOf } from "../core/content.js";
import { AdkError } from "../core/error.js";
import type { Event, PendingCall } from "../core/event.js";
import { type Position, positionsBeneath } from "../core/position.js";
import type { RunNote } from "../core/run.js";
import type { SessionLog } from "../session/session-log.js";
import type { Turn } from "../turn/plan-turn.js";
import { changedSincePause, readPosition } from "../turn/resume.js";
import { PositionTree } from "./position-tree.js";

const MAX_STALLS = 5;

/** How the log's durable run goes on. */
export interface Continuation {
  readonly turn: Turn;
  readonly stream: boolean;
  /** Every call that it has asked about, or was about to. */
  readonly pending: Readonly<Record<string, PendingCall>>;
  /** The open calls that may have run. */
  readonly doubts: ReadonlyMap<string, "running" | "unknown">;
}

/** Reads the latest turn, which is that of a durable run that has not ended. */
export function continuationOf(log: SessionLog, root: Agent, agents: ReadonlyMap<string, Agent>): Continuation {
  const events = log.events.slice(log.turnStart);
  const start = events.findLast(({ actions }) => actions.run?.start)?.actions.run?.start as NonNullable<
    RunNote["start"]
  >;
  const tree = new PositionTree();
  const pending: Record<string, PendingCall> = {};
  const doubts = new Map<string, "running" | "unknown">();
  tree.reset({ kind: "start", agent: start.agent, hasHooksDone: false });
  for (const { actions, content } of events) {
    const { marks = [], running, handOver = [] } = actions.run ?? {};
    for (const mark of marks) tree.apply(mark);
    for (const { id } of functionCallsOf(content)) if (log.openCalls.has(id)) doubts.set(id, "unknown");
    if (running !== undefined && log.openCalls.has(running)) doubts.set(running, "running");
    Object.assign(pending, actions.requestedToolConfirmations);
    for (const call of handOver) pending[call.id] = call;
    if (!actions.resume) continue;
    // A run that has stopped in good order has no call under way.
    doubts.clear();
    tree.reset(readPosition(actions.resume.position));
  }
  const position = tree.position(log);
  const [{ invocationId, content }] = events as [Event];
  const turn: Turn = {
    invocationId,
    agent: agents.get(position.agent) ?? root,
    userContent: content ?? { role: "user", parts: [] },
    scopes: start.scopes,
    resume: position,
    confirmations: undefined,
    failure: stalled(events) ?? obstacleIn(position, agents),
  };
  return { turn, stream: start.stream, pending, doubts };
}

/** A run that kills its process, as by filling the memory, would otherwise take one process after another with it. */
function stalled(events: readonly Event[]): AdkError | undefined {
  let [stalls, isUnderWay] = [0, false];
  for (const { actions, content } of events) {
    const { start, attempt, handOver } = actions.run ?? {};
    if (content || start || actions.itemEnd) stalls = 0;
    if (attempt && isUnderWay) stalls++;
    if (start || attempt || handOver) isUnderWay = !handOver && !start?.isQueued;
  }
  if (stalls + Number(isUnderWay) < MAX_STALLS) return undefined;
  return new AdkError("agent", `the run was interrupted ${MAX_STALLS} times without progress, so it is not continued`);
}

function obstacleIn(position: Position, agents: ReadonlyMap<string, Agent>): AdkError | undefined {
  const unseen = [position];
  for (const seen of unseen) {
    if (!agents.has(seen.agent)) return changedSincePause(seen.agent);
    if (seen.kind === "handler") {
      const why = `the run was interrupted in the custom agent "${seen.agent}", and a handler cannot be continued`;
      return new AdkError("agent", why);
    }
    for (const inner of Object.values(positionsBeneath(seen))) unseen.push(inner);
  }
  return undefined;
}
